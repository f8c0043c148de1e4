// Command dev starts the Storm cluster that the tests use, and runs a shell, or the command that it is given, on that
// cluster's private network. The cluster ends when the command does.
//
//	go run ./internal/testenv/storm/dev [COMMAND [ARGUMENT...]]
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"

	"github.com/upspout/upspout/internal/testenv/storm"
)

func main() {
	err := run(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if err := storm.Isolate(); err != nil {
		return err
	}
	cluster, err := storm.Start(context.Background(), storm.Options{})
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Nimbus is at %s, on a network that only this command sees. Logs are in %s.\n",
		storm.Nimbus, cluster.LogDir())
	if len(args) == 0 {
		args = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
		fmt.Fprintln(os.Stderr, "Start the servers that your workers need from this shell. Leave it to end them all.")
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the command
	command := exec.Command(args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}
