package wiring

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// Site is a place in the source.
type Site struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// String returns the file's base name and the line, such as main.go:31.
func (s Site) String() string {
	if s.File == "" {
		return "unknown place"
	}
	return fmt.Sprintf("%s:%d", path.Base(s.File), s.Line)
}

const (
	framework     = "github.com/upspout/upspout/"
	thisPackage   = framework + "internal/wiring"
	publicPackage = framework + "di"
)

// Caller returns the nearest call that is the user's and not the framework's. Examples and tests count as the user's.
// Where there is none, as in the framework's own package variables, it returns the nearest call outside di
// and this package.
func Caller() Site {
	var fallback Site
	var pcs [24]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		site := Site{frame.File, frame.Line}
		switch {
		case isPlumbing(frame.Function):
			return fallback
		case isUsers(frame):
			return site
		case fallback.File == "" && !strings.HasPrefix(frame.Function, thisPackage+".") && !strings.HasPrefix(frame.Function, publicPackage+"."):
			fallback = site
		}
	}
	return fallback
}

func isUsers(frame runtime.Frame) bool {
	inside, ok := strings.CutPrefix(frame.Function, framework)
	return !ok || strings.HasPrefix(inside, "examples/") || strings.HasPrefix(inside, "bench/") || strings.HasSuffix(frame.File, "_test.go")
}

func isPlumbing(function string) bool {
	pkg, _, _ := strings.Cut(function, ".")
	return pkg == "runtime" || pkg == "reflect" || pkg == "testing" || pkg == "sync" || strings.HasPrefix(pkg, "internal/")
}

// panicSite returns where the panic that is being recovered began.
func panicSite() Site {
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	unwinding := false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if unwinding && !isPlumbing(frame.Function) {
			return Site{frame.File, frame.Line}
		}
		unwinding = unwinding || frame.Function == "runtime.gopanic"
	}
	return Site{}
}

// functionName returns a name such as services.NewFilterService, or "" for a function literal.
func functionName(function reflect.Value) string {
	name := runtime.FuncForPC(function.Pointer()).Name()
	if stem := strings.TrimRight(name, "0123456789."); isPlumbing(name) || strings.HasSuffix(stem, ".func") {
		return ""
	}
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(name, "[...]", "")), "-fm")
}
