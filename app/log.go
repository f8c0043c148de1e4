package app

import (
	"fmt"
	"io"
	"os"
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"
)

const logPrefix = "log"

type logConfig struct {
	Level    string `help:"the least level that is logged" validate:"oneof=debug info warn error"`
	Format   string `help:"auto means console on a terminal, and json elsewhere" validate:"oneof=auto console json"`
	Progress bool   `help:"show progress on a terminal, once a run has lasted a second"`
}

var defaultLogConfig = logConfig{Level: "info", Format: "auto", Progress: true}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newLogger(settings logConfig, out zapcore.WriteSyncer, terminal bool, redact func(string) string) (log *zap.Logger, readable bool) {
	format := zap.NewProductionEncoderConfig()
	format.TimeKey, format.EncodeTime = "time", zapcore.RFC3339NanoTimeEncoder
	format.EncodeDuration = zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if readable = settings.Format == "console" || settings.Format == "auto" && terminal; readable {
		format.EncodeTime, format.EncodeLevel = zapcore.TimeEncoderOfLayout("15:04:05.000"), zapcore.CapitalLevelEncoder
		format.ConsoleSeparator = "  "
		encoder = zapcore.NewConsoleEncoder(format)
	}
	level, _ := zapcore.ParseLevel(settings.Level) // validated
	return zap.New(redactingCore{zapcore.NewCore(encoder, out, level), redact}), readable
}

// redactingCore hides secrets in messages, and in fields of text and errors. It does not look inside structs.
type redactingCore struct {
	zapcore.Core
	redact func(string) string
}

func (c redactingCore) With(fields []zapcore.Field) zapcore.Core {
	return redactingCore{c.Core.With(c.redacted(fields)), c.redact}
}

func (c redactingCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c redactingCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	entry.Message = c.redact(entry.Message)
	return c.Core.Write(entry, c.redacted(fields))
}

func (c redactingCore) redacted(fields []zapcore.Field) []zapcore.Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		switch field.Type {
		case zapcore.StringType:
			fields[i].String = c.redact(field.String)
		case zapcore.ErrorType, zapcore.StringerType:
			fields[i] = zap.String(field.Key, c.redact(fmt.Sprint(field.Interface)))
		}
	}
	return fields
}
