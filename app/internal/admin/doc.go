// Package admin is the HTTP server behind admin.addr: the page, its JSON API, metrics, health checks and profiles,
// and the guard in front of them all. It answers from before the container boots until after it has stopped.
package admin
