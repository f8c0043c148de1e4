// Package page holds the admin page: plain HTML, CSS and JavaScript modules, served as they are written.
//
// Views are functions from the API's answers to descriptions of elements, which dom.js applies to the document. It
// sets only attributes and text, so no data can become markup.
package page

import (
	"cmp"
	"embed"
	"net/http"
	"path"
)

//go:embed assets
var assets embed.FS

// contentTypes are fixed here, since package mime asks the operating system, which may have .js wrong.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Serve answers with the asset that the path value "file" names, or else with the page itself.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(content) // it fails only if the client has gone
}
