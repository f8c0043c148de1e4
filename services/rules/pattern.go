package rules

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const maxPattern = 4 << 10

var errLongPattern = fmt.Errorf("a pattern may take up %d bytes", maxPattern)

// compileRegexp matches whole texts, as Java's Pattern.matches does.
func compileRegexp(expression string) (*regexp.Regexp, error) {
	if len(expression) > maxPattern {
		return nil, errLongPattern
	}
	return anchored(expression)
}

func anchored(expression string) (compiled *regexp.Regexp, err error) {
	// It is first parsed alone, so that a stray bracket cannot pair with those around it.
	if _, err = syntax.Parse(expression, syntax.Perl); err == nil {
		compiled, err = regexp.Compile(`\A(?:` + expression + `)\z`)
	}
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("%s in %q (the syntax is RE2, with no look-around or back-references)", bad.Code, clip(bad.Expr))
	}
	return compiled, err
}

// compileAnt translates an Ant pattern with Spring's variables. Within one part between slashes, ? is a character,
// * is any text, {name} is text that is not empty and {name:regex} is a match. The part ** or {*name} is any parts.
func compileAnt(pattern string) (*regexp.Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, errLongPattern
	}
	var out strings.Builder
	separator := ""
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		anyParts := part == "**" || strings.HasPrefix(part, "{*") && strings.HasSuffix(part, "}")
		switch {
		case !anyParts:
			expression, err := antPart(part)
			if err != nil {
				return nil, err
			}
			out.WriteString(separator + expression)
			separator = "/"
		case separator != "":
			out.WriteString(`(?s:/.*)?`)
		case i == len(parts)-1:
			out.WriteString(`(?s:.*)`)
		default:
			out.WriteString(`(?s:.*/)?`)
		}
	}
	return anchored(out.String())
}

func antPart(part string) (string, error) {
	var out strings.Builder
	for {
		i := strings.IndexAny(part, "?*{")
		if i < 0 {
			return out.String() + regexp.QuoteMeta(part), nil
		}
		out.WriteString(regexp.QuoteMeta(part[:i]))
		end := i
		switch part[i] {
		case '?':
			out.WriteString(`[^/]`)
		case '*':
			out.WriteString(`[^/]*`)
		default:
			if end = closingBrace(part, i); end < 0 {
				return "", fmt.Errorf("the brace in %q is not closed", clip(part))
			}
			_, expression, constrained := strings.Cut(part[i+1:end], ":")
			if !constrained {
				expression = `[^/]+`
			}
			out.WriteString("(?:" + expression + ")")
		}
		part = part[end+1:]
	}
}

func closingBrace(text string, open int) int {
	depth := 0
	for i := open; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
