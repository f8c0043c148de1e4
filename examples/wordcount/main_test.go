package main

import (
	"testing"

	"github.com/upspout/upspout/internal/testenv/cli"
)

func TestMain(m *testing.M) { cli.Main(m, map[string]func(){"wordcount": main}) }

func TestScripts(t *testing.T) { cli.Scripts(t) }
