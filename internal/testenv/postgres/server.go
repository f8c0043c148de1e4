package postgres

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/upspout/upspout/internal/testenv"
)

// startAttempts allows for another process that takes the port between its choice and its use.
const startAttempts = 5

// Server is a PostgreSQL server that belongs to this process.
type Server struct {
	box      *sandbox
	bin      string
	port     int
	password string
	settings []string
}

// Launch starts a server with PostgreSQL's own settings, so that commits are durable. Each of settings, such as
// "work_mem=64MB", overrides one. The caller closes the server.
func Launch(settings ...string) (*Server, error) {
	bin, err := binaries()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox("data/postmaster.pid", "QUIT")
	if err != nil {
		return nil, err
	}
	s := &Server{box: box, bin: bin, password: rand.Text(), settings: settings}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) create() error {
	if err := s.box.write("password", s.password); err != nil {
		return err
	}
	// md5 checks passwords too, and costs each connection far less than SCRAM.
	err := s.box.run(filepath.Join(s.bin, "initdb"), "--pgdata=data", "--username=upspout", "--pwfile=password",
		"--auth=md5", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return err
	}
	for range startAttempts {
		if s.port, err = testenv.FreePort(); err != nil {
			return err
		}
		if err = s.start(); err == nil {
			return nil
		}
	}
	return err
}

// URL returns the address of the server's first database, with the superuser's password.
func (s *Server) URL() string { return s.url(s.port, "postgres") }

func (s *Server) url(port int, database string) string {
	return fmt.Sprintf("postgres://upspout:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, port, database)
}

// Stop ends the server as a crash would. What was committed is there again after [Server.Start].
func (s *Server) Stop() error { return s.control("stop", "--mode=immediate") }

// Start runs a stopped server again, at the same address, and returns once it takes connections.
func (s *Server) Start() (err error) {
	for range startAttempts {
		if err = s.start(); err == nil {
			return nil
		}
	}
	return err
}

// Restart shuts the server down as an administrator would, ending all sessions, and starts it again.
func (s *Server) Restart() error {
	if err := s.control("stop", "--mode=fast"); err != nil {
		return err
	}
	return s.Start()
}

// Close stops the server and removes its files.
func (s *Server) Close() error { return s.box.close() }

func (s *Server) start() error {
	settings := append([]string{
		"port=" + strconv.Itoa(s.port), "listen_addresses='127.0.0.1'", "unix_socket_directories=''",
	}, s.settings...)
	if err := s.box.write("data/postgresql.auto.conf", strings.Join(settings, "\n")+"\n"); err != nil {
		return err
	}
	if err := s.control("start", "--log=server.log"); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.box.dir, "server.log"))
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

func (s *Server) control(args ...string) error {
	return s.box.run(filepath.Join(s.bin, "pg_ctl"), append(args, "--pgdata=data", "--wait", "--timeout=300")...)
}
