package admin

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

const minTokenLength = 16

// Config is the keys under "admin".
type Config struct {
	Addr  string   `help:"where to serve the live page, metrics and health: PORT for loopback, or HOST:PORT"`
	Token string   `config:"token,secret" help:"what each request but those for health must bring; required beyond loopback"`
	Hosts []string `help:"further names under which browsers may reach the server, besides localhost and IP addresses"`
}

// Validate refuses an address that would be open to the network.
func (c Config) Validate() error {
	if c.Addr == "" {
		return nil
	}
	host, _, err := c.split()
	switch {
	case err != nil:
		return err
	case c.Token == "" && !isLoopback(host):
		return fmt.Errorf("admin.addr is %q, which other machines can reach: set admin.token too, or give only a port", c.Addr)
	case c.Token != "" && len(c.Token) < minTokenLength:
		return fmt.Errorf("admin.token could be guessed: give it at least %d characters, as `openssl rand -hex 16` does", minTokenLength)
	}
	for _, name := range c.Hosts {
		if strings.ContainsAny(name, ":/*") {
			return errors.New("admin.hosts takes whole names, such as jobs.example.com, with no scheme, port or wildcard")
		}
	}
	return nil
}

// WithPort returns the configuration for another port of the same host.
func (c Config) WithPort(port int) Config {
	host, _, _ := c.split() // validated
	c.Addr = net.JoinHostPort(host, strconv.Itoa(port))
	return c
}

// split makes a missing host loopback, where package net would listen on every interface.
func (c Config) split() (host, port string, err error) {
	if port = c.Addr; strings.Contains(c.Addr, ":") {
		host, port, err = net.SplitHostPort(c.Addr)
	}
	if _, notNumber := strconv.ParseUint(port, 10, 16); err != nil || notNumber != nil {
		return "", "", fmt.Errorf("admin.addr is %q, and must be a port such as 8080, or HOST:PORT", c.Addr)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	return host, port, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}
