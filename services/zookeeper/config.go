package zookeeper

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Config holds the keys under "zookeeper".
type Config struct {
	Servers        []string      `help:"the ensemble, as host:port (port 2181 if left out); none means no ZooKeeper"`
	Chroot         string        `help:"the node under which all paths lie; it may also follow the last server, as in host:2181/app"`
	Username       string        `help:"the user for digest authentication; nodes that it creates are closed to others"`
	Password       string        `config:",secret" help:"the password for digest authentication"`
	SessionTimeout time.Duration `help:"how long the servers wait for a silent process; a leader steps down after two thirds of it"`
	CallTimeout    time.Duration `help:"how long a call waits for a connection, and then for its reply"`
}

// DefaultConfig returns the defaults, which name no server.
func DefaultConfig() Config {
	return Config{SessionTimeout: 10 * time.Second, CallTimeout: 10 * time.Second}
}

// Validate reports what is wrong with c.
func (c Config) Validate() error {
	_, _, err := c.ensemble()
	errs := []error{err}
	if (c.Username == "") != (c.Password == "") {
		errs = append(errs, errors.New("zookeeper.username and zookeeper.password go together: set both or neither"))
	}
	if strings.Contains(c.Username, ":") {
		errs = append(errs, errors.New("zookeeper.username holds a colon: put the password in zookeeper.password"))
	}
	if c.SessionTimeout < 100*time.Millisecond || c.SessionTimeout > time.Hour {
		errs = append(errs, fmt.Errorf("zookeeper.session-timeout is %s: set it between 100ms and 1h", c.SessionTimeout))
	}
	if c.CallTimeout <= 0 {
		errs = append(errs, fmt.Errorf("zookeeper.call-timeout is %s: set it above zero", c.CallTimeout))
	}
	return errors.Join(errs...)
}

// ensemble returns each server as host:port, and the chroot, which is empty for the top of the tree.
func (c Config) ensemble() (servers []string, chroot string, err error) {
	list, suffix, _ := strings.Cut(strings.Join(c.Servers, ","), "/")
	chroot = c.Chroot
	if strings.HasPrefix(suffix, "/") || strings.Contains(list, "@") {
		return nil, "", errors.New("zookeeper.servers looks like a URL: write host:port, with commas between servers")
	}
	if suffix != "" {
		if chroot != "" {
			return nil, "", errors.New("both zookeeper.servers and zookeeper.chroot give a chroot: keep one")
		}
		chroot = "/" + suffix
	}
	if chroot != "" {
		if err := CheckPath(chroot); err != nil {
			return nil, "", fmt.Errorf("zookeeper.chroot: %w", err)
		}
	}
	if list == "" && suffix == "" {
		return nil, "", nil
	}
	for server := range strings.SplitSeq(list, ",") {
		address, ok := hostPort(strings.TrimSpace(server))
		if !ok {
			return nil, "", fmt.Errorf("zookeeper.servers holds %q: write host or host:port", server)
		}
		servers = append(servers, address)
	}
	return servers, strings.TrimSuffix(chroot, "/"), nil
}

func hostPort(server string) (address string, ok bool) {
	if !strings.Contains(server, ":") || strings.HasSuffix(server, "]") {
		server += ":2181"
	}
	host, port, err := net.SplitHostPort(server)
	if err != nil || host == "" {
		return "", false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return server, err == nil && number != 0
}

// CheckPath reports why ZooKeeper would refuse path.
func CheckPath(path string) error {
	if path == "/" {
		return nil
	}
	names, absolute := strings.CutPrefix(path, "/")
	if !absolute {
		return fmt.Errorf("the path %q must begin with a slash", path)
	}
	for name := range strings.SplitSeq(names, "/") {
		if name == "" || name == "." || name == ".." {
			return fmt.Errorf("the path %q has a part that is empty or only dots", path)
		}
	}
	if i := strings.IndexFunc(path, forbidden); i >= 0 {
		r, _ := utf8.DecodeRuneInString(path[i:])
		return fmt.Errorf("the path %q holds %U, which ZooKeeper does not allow", path, r)
	}
	return nil
}

// forbidden covers all characters beyond 16 bits too, since the server refuses their surrogates.
func forbidden(r rune) bool {
	return r < 0x20 || 0x7f <= r && r <= 0x9f || 0xd800 <= r && r <= 0xf8ff || r >= 0xfff0
}
