package kafka

import (
	"errors"
	"os"

	"github.com/upspout/upspout/internal/testenv"
)

// writeCertificate makes the broker's certificate. The key's file holds it too, as Kafka's key store must.
func (b *Broker) writeCertificate() error {
	certificate, key, err := testenv.SelfSigned(User)
	return errors.Join(err, os.WriteFile(b.Certificate, certificate, 0o600), os.WriteFile(b.Key, append(key, certificate...), 0o600))
}
