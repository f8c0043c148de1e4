package admin

import (
	"fmt"
	"io"
	"net/http"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"time"
)

const maxProfileSeconds = 300

// serveProfile has the paths of net/http/pprof. That package is not imported, since it would put the profiles and the
// unmasked command line on http.DefaultServeMux, which the user's program may be serving to anyone.
func (s *Server) serveProfile(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	var err error
	switch name := r.PathValue("profile"); name {
	case "":
		listProfiles(w)
	case "cmdline":
		fmt.Fprint(w, strings.Join(s.maskedCommand(), "\x00"))
	case "profile":
		err = record(w, r, 30, pprof.StartCPUProfile, pprof.StopCPUProfile)
	case "trace":
		err = record(w, r, 1, trace.Start, trace.Stop)
	default:
		err = writeProfile(w, r, name)
	}
	if err != nil {
		writeError(w, err)
	}
}

func listProfiles(w io.Writer) {
	fmt.Fprint(w, "Give one of these, after /debug/pprof/, to `go tool pprof`. With ?debug=1 the last group is text.\n\n",
		"profile?seconds=30\ntrace?seconds=1 (for `go tool trace`)\ncmdline\n\n")
	for _, profile := range pprof.Profiles() {
		fmt.Fprintf(w, "%s (%d)\n", profile.Name(), profile.Count())
	}
}

// maskedCommand hides every value, since one that a later flag overrides is not known to be a secret.
func (s *Server) maskedCommand() []string {
	command := []string{s.program.Name}
	for _, arg := range s.program.Args {
		switch name, _, hasValue := strings.Cut(arg, "="); {
		case !strings.HasPrefix(name, "--"):
			command = append(command, "*****")
		case hasValue:
			command = append(command, name+"=*****")
		default:
			command = append(command, name)
		}
	}
	return command
}

func record(w http.ResponseWriter, r *http.Request, usual int64, start func(io.Writer) error, stop func()) error {
	seconds, err := number(r, "seconds", usual, 1, maxProfileSeconds)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := start(w); err != nil {
		return refuse(http.StatusConflict, "%v", err)
	}
	defer stop()
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-r.Context().Done():
	}
	return nil
}

func writeProfile(w http.ResponseWriter, r *http.Request, name string) error {
	profile := pprof.Lookup(name)
	if profile == nil {
		return refuse(http.StatusNotFound, "there is no profile %.100q: /debug/pprof/ lists them", name)
	}
	if r.URL.Query().Has("seconds") {
		return refuse(http.StatusBadRequest, "only profile and trace take seconds: fetch %s twice, and compare with `go tool pprof -base`", name)
	}
	debug, err := number(r, "debug", 0, 0, 2)
	if err != nil {
		return err
	}
	if debug == 0 {
		w.Header().Set("Content-Type", "application/octet-stream")
	}
	_ = profile.WriteTo(w, int(debug)) // it fails only if the client has gone
	return nil
}
