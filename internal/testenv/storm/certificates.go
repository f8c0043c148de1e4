package storm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strings"

	"github.com/upspout/upspout/internal/testenv"
)

// Certificates are the PEM files that a client of [NimbusTLS] needs.
type Certificates struct {
	CA   string // signs Nimbus's certificate
	Cert string
	Key  string
}

// Certificates returns the files for a cluster that was started with Options.TLS.
func (c *Cluster) Certificates() Certificates {
	return Certificates{CA: c.path("nimbus.pem"), Cert: c.path("client.pem"), Key: c.path("client.key")}
}

// makeCertificates writes a self-signed certificate for each side, and returns the JVM flags that make Nimbus use them.
func (c *Cluster) makeCertificates(ctx context.Context) ([]string, error) {
	const password = "throwaway"
	files, store := c.Certificates(), c.path("nimbus.p12")
	if err := writeClientCertificate(files); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"-genkeypair", "-alias", "nimbus", "-keyalg", "EC", "-dname", "CN=nimbus", "-ext", "san=ip:127.0.0.1,dns:localhost"},
		{"-exportcert", "-alias", "nimbus", "-rfc", "-file", files.CA},
		{"-importcert", "-alias", "client", "-noprompt", "-file", files.Cert},
	} {
		args = append(args, "-keystore", store, "-storepass", password, "-J-XX:TieredStopAtLevel=1")
		if output, err := exec.CommandContext(ctx, "keytool", args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("keytool %s: %w: %s", args[0], err, output)
		}
	}
	return []string{"-Djava.security.properties=" + c.path("conf", "java.security"), "-Dstorm.options=" + strings.Join([]string{
		"nimbus.thrift.tls.port=6629",
		"storm.principal.tolocal=org.apache.storm.security.auth.X509CertPrincipalToLocal",
		"x509.cert.principal.to.local.regex=(.*)",
		"nimbus.thrift.tls.server.keystore.path=" + store,
		"nimbus.thrift.tls.server.keystore.password=" + password,
		"nimbus.thrift.tls.server.truststore.path=" + store,
		"nimbus.thrift.tls.server.truststore.password=" + password,
	}, ",")}, nil
}

// writeClientCertificate names the present user, since a supervisor takes a worker for dead unless its process belongs
// to the topology's submitter.
func writeClientCertificate(files Certificates) error {
	submitter, err := user.Current()
	if err != nil {
		return err
	}
	certificate, key, err := testenv.SelfSigned(submitter.Username)
	return errors.Join(err, os.WriteFile(files.Cert, certificate, 0o600), os.WriteFile(files.Key, key, 0o600))
}
