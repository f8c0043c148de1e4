package names_test

import (
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/cmd/upspout/internal/names"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachSpellingGivesIdiomaticGo(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"audit-log":  "AuditLog auditLog audit-log",
		"AUDIT_LOG":  "AuditLog auditLog audit-log",
		"auditLog":   "AuditLog auditLog audit-log",
		"AuditBolt":  "Audit audit audit",
		"audit-bolt": "Audit audit audit",
		"HTTPAudit":  "HTTPAudit httpAudit http-audit",
		"HttpAudit":  "HTTPAudit httpAudit http-audit",
		"https-only": "HTTPSOnly httpsOnly https-only",
		"ETLStep":    "ETLStep etlStep etl-step",
		"user-ids":   "UserIDs userIDs user-ids",
		"UserIDsOf":  "UserIDsOf userIDsOf user-ids-of",
		"S3Upload":   "S3Upload s3Upload s3-upload",
		"prüfung":    "Prüfung prüfung prüfung",
		"deadbolt":   "Deadbolt deadbolt deadbolt",
	} {
		name, err := names.ParsePart(typed, "bolt")
		require.NoError(t, err)
		assert.Equal(t, want, name.Exported()+" "+name.Unexported()+" "+name.Lower("-"), typed)
	}
}

func TestWhatCannotBeANameIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	for typed, reason := range map[string]string{
		"": "empty", "range": "keyword", "a/b": "path", `a\b`: "path", "audit.go": "path", "9lives": "begin with a letter",
		"--": "begin with a letter", "監査": "has a capital", "a\nb": `holds '\n'`, "Bolt": "only the kind", strings.Repeat("a", 64): "limit is 63",
	} {
		_, err := names.ParsePart(typed, "bolt")
		assert.ErrorContains(t, err, reason, typed)
	}
}

func TestPluralsAreRegular(t *testing.T) {
	t.Parallel()
	for one, many := range map[string]string{
		"OrderLine": "order_lines", "Address": "addresses", "Status": "statuses", "Entry": "entries", "Key": "keys",
		"Batch": "batches", "Orders": "orders", "URL": "urls",
	} {
		assert.Equal(t, many, names.Split(one).Plural().Lower("_"))
	}
}

func FuzzAnAcceptedNameIsAnExportedIdentifier(f *testing.F) {
	f.Add("audit-log")
	f.Add("ßIDs_ǅ")
	f.Fuzz(func(t *testing.T, typed string) {
		if name, err := names.ParsePart(typed, "bolt"); err == nil {
			assert.True(t, token.IsIdentifier(name.Exported()) && token.IsExported(name.Exported()), name)
		}
	})
}
