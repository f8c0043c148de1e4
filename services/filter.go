package services

import (
	"context"
	"fmt"
	"strings"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
)

// Module provides the *[FilterService], also by the name "filterService".
var Module = di.NewModule("services",
	di.Import(repository.UserModule),
	di.Config("filter", FilterConfig{MinAge: 18, BlockedDomains: []string{"spam.example"}}),
	di.Service("filterService", NewFilterService),
)

// FilterConfig is the keys under "filter".
type FilterConfig struct {
	MinAge         int      `help:"the least age of a user who is kept" validate:"min=0"`
	BlockedDomains []string `help:"mail domains whose users are dropped, in any case; subdomains count on their own"`
}

// Validate refuses a blocked domain that no address could have, since it would silently block nobody.
func (c FilterConfig) Validate() error {
	for _, domain := range c.BlockedDomains {
		if strings.ContainsAny(strings.TrimSpace(domain), "@*,;/ ") {
			return fmt.Errorf("blocked-domains: %q is not one domain: write it as spam.example, with commas between several", domain)
		}
	}
	return nil
}

// UserRules are conditions that may change while the program runs. A module that provides them adds them to the
// filter's own.
type UserRules interface {
	// Allows reports whether the rules let user pass. It is called concurrently, for each tuple.
	Allows(user repository.User) bool
}

// FilterService decides which users are kept. It is safe for concurrent use.
type FilterService struct {
	minAge  int
	blocked map[string]bool
	users   repository.UserRepository
	rules   UserRules // or nil
}

// NewFilterService returns a filter. The zero value of rules stands for none.
func NewFilterService(config FilterConfig, users repository.UserRepository, rules di.Optional[UserRules]) *FilterService {
	s := &FilterService{minAge: config.MinAge, blocked: make(map[string]bool), users: users}
	s.rules, _ = rules.Get()
	for _, domain := range config.BlockedDomains {
		if domain = canonical(domain); domain != "" {
			s.blocked[domain] = true
		}
	}
	return s
}

// Allows reports whether user is old enough, has no address at a blocked domain, and passes the rules.
func (s *FilterService) Allows(user repository.User) bool {
	if user.Age < s.minAge {
		return false
	}
	if at := strings.LastIndexByte(user.Email, '@'); at >= 0 && s.blocked[canonical(user.Email[at+1:])] {
		return false
	}
	return s.rules == nil || s.rules.Allows(user)
}

// DeleteAll deletes every stored user, and returns how many there were.
func (s *FilterService) DeleteAll(ctx context.Context) (int64, error) { return s.users.DeleteAll(ctx) }

// canonical gives one spelling to a domain, whatever its case, the spaces around it and the root's dot after it.
func canonical(domain string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSpace(domain), "."))
}
