// Package docs_test keeps the manual true to the code.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	root    = os.DirFS("..")
	goBlock = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	notSlug = regexp.MustCompile(`[^\w -]`)
)

// filesEndingIn returns the repository's files by their paths.
func filesEndingIn(t *testing.T, suffix string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, suffix) || entry.IsDir() || strings.Contains(name, "testdata/") {
			return err
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	}))
	return files
}

// unspaced makes indentation and alignment irrelevant.
func unspaced(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoInDocsComesFromCompiledFiles(t *testing.T) {
	t.Parallel()
	var source strings.Builder
	for _, code := range filesEndingIn(t, ".go") {
		source.WriteString(unspaced(code))
	}
	for page, text := range filesEndingIn(t, ".md") {
		if page == "docs/tutorial.md" { // the scaffolder's tests follow it step by step
			continue
		}
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(source.String(), unspaced(block[1])) {
				t.Errorf("%s has code that no .go file has:\n%s", page, block[1])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := filesEndingIn(t, ".md")
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(prose(text), -1) {
			target, anchor := path.Join(path.Dir(page), match[1]), match[2]
			if match[1] == "" {
				target = page
			}
			if _, err := fs.Stat(root, target); err != nil || anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s: the link %s leads nowhere", page, match[0][1:])
			}
		}
	}
}

var code = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")

func prose(text string) string { return code.ReplaceAllString(text, "") }

func hasAnchor(text, anchor string) bool {
	for _, h := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	pages := filesEndingIn(t, ".md")
	for page := range pages {
		if path.Dir(page) == "docs" {
			require.Contains(t, pages["README.md"], "("+page+")")
		}
	}
}
