package binding_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upspout/upspout/internal/binding"
)

type remoteServer struct {
	URL    string `validate:"required"`
	Port   int    `validate:"min=1"`
	Labels map[string]string
}

func (s remoteServer) Validate() error {
	if s.URL == "" {
		return errors.New("no URL")
	}
	return nil
}

func TestValuesForElsewhereLeaveReferencesAloneAndCheckTheRest(t *testing.T) {
	t.Parallel()
	bind := func(port string) error {
		values := binding.Map(map[string]string{"s.url": "pg://${env:ONLY_THERE}", "s.labels": "${file:/only/there}", "s.port": port})
		return errors.Join(binding.NewBinder(values.ForElsewhere()).Bind(new(remoteServer), "s")...)
	}

	assert.NoError(t, bind("${env:ONLY_THERE}"))
	assert.ErrorContains(t, bind("0"), "s.port")
}
