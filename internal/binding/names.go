package binding

import (
	"strings"
	"unicode"
)

// EnvName returns the environment variable of a key.
func EnvName(key string) string {
	return envPrefix + strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, key)
}

// SameKey reports whether a and b spell one key. Case, dashes and underscores make no difference.
func SameKey(a, b string) bool { return fold(a) == fold(b) }

func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || isAlphanumeric(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key)
}

// foldEnv also drops the dots, which a variable's name cannot tell from dashes.
func foldEnv(key string) string { return "$" + strings.ReplaceAll(fold(key), ".", "") }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func join(prefix, name string) string {
	if prefix == "" || name == "" {
		return prefix + name
	}
	return prefix + "." + name
}

// below returns what follows prefix in key, as it was typed.
func below(prefix, key string) (string, bool) {
	if prefix == "" {
		return key, true
	}
	n := strings.Count(prefix, ".") + 1
	parts := strings.SplitN(key, ".", n+1)
	if len(parts) <= n || !SameKey(strings.Join(parts[:n], "."), prefix) {
		return "", false
	}
	return parts[n], true
}

// kebab turns MinAge into min-age, TLSCert into tls-cert and UserIDs into user-ids.
func kebab(field string) string {
	runes := []rune(field)
	var b strings.Builder
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) {
			rest := runes[i+1:]
			plural := len(rest) > 0 && rest[0] == 's' && (len(rest) == 1 || unicode.IsUpper(rest[1]))
			if !unicode.IsUpper(runes[i-1]) || len(rest) > 0 && unicode.IsLower(rest[0]) && !plural {
				b.WriteByte('-')
			}
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
