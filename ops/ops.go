// Package ops holds the types by which a module adds a command, an admin route or a health check to a program.
//
// A module attaches a [Command] with di.Attach. It provides a [Route] or a [Check] as a group member.
package ops

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"
)

// Check is one named part of a program's health.
type Check struct {
	Name string
	// Run returns nil while all is well. It is called concurrently, and must return once ctx ends.
	Run func(ctx context.Context) error
}

// Route is a handler on the admin server, behind the server's guards.
type Route struct {
	Pattern string // as for [http.ServeMux], such as "GET /api/jobs"
	Handler http.Handler
}

// Command makes a subcommand of a program. It is called before configuration is read, so it only declares.
type Command func(Program) *cobra.Command

// Program is what a [Command] can ask of the program that it is part of.
type Program interface {
	// Invoke builds and starts only the services that function's parameters need, calls it, and stops them.
	// The function returns nothing, or an error.
	Invoke(ctx context.Context, function any) error
}

// UsageError is a fault in how a command was called. It makes the program exit with status 2.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e UsageError) Unwrap() error { return e.Err }
