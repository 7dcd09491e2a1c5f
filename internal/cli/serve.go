package cli

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/kb"
	"synat/internal/web"
)

// minToken is long enough that a random token can't be guessed over a network.
const minToken = 16

// A serving is one run of the serve command.
type serving struct {
	web.Options
	address, tokenFile, certificate, key string
	choice                               *extractorChoice
	listener                             net.Listener
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Start the web workbench and its JSON API",
		Long: `Start the web workbench: paste threads, search and review trees, rank
vulnerabilities and triage scanner reports in a browser. The API is described at
/api/openapi.json.

It answers only this machine, unless you give it a token of 16 characters or more
in $SYNAT_TOKEN or --token-file. Browsers then ask for the token once, and programs
send it as 'Authorization: Bearer TOKEN'.`,
		Example: `  synat serve
  synat serve --addr :7963 --host synat.example.org --token-file token --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
	}
	s := &serving{choice: extractorFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&s.address, "addr", "127.0.0.1:7963", "listen on this `host:port`; any but loopback needs a token")
	flags.StringSliceVar(&s.Hosts, "host", nil, "also answer to these `names`, such as a proxy's; needs a token")
	flags.StringVar(&s.tokenFile, "token-file", "", "read the token from this `file` (default $SYNAT_TOKEN)")
	flags.StringVar(&s.certificate, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	flags.StringVar(&s.key, "tls-key", "", "PEM `file` of the certificate's private key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	// A mistake in the command line should not leave a new knowledge base behind.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := s.check(); err != nil {
			return err
		}
		if s.Extractor, err = s.choice.load(); err != nil {
			return err
		}
		return s.listen(cmd)
	}
	return withNewBase(cmd, s.run)
}

func (s *serving) check() error {
	host, _, err := net.SplitHostPort(s.address)
	if err != nil {
		return usageErrorf("--addr needs a host and a port, such as 127.0.0.1:7963, not %q", s.address)
	}
	if s.Token = os.Getenv("SYNAT_TOKEN"); s.tokenFile != "" {
		text, err := os.ReadFile(s.tokenFile)
		if err != nil {
			return err
		}
		s.Token = string(text)
	}
	given := s.Token != "" || s.tokenFile != ""
	switch s.Token = strings.TrimSpace(s.Token); {
	case given && len(s.Token) < minToken:
		return usageErrorf("the token needs %d characters or more: 'openssl rand -hex 16' makes one", minToken)
	case !given && (!web.IsLoopback(host) || len(s.Hosts) > 0):
		return usageErrorf("other machines could reach this server, so it needs a token: set SYNAT_TOKEN or give --token-file")
	}
	s.Hosts = append(s.Hosts, host)
	return nil
}

func (s *serving) listen(cmd *cobra.Command) (err error) {
	var pair tls.Certificate
	if s.certificate != "" {
		if pair, err = tls.LoadX509KeyPair(s.certificate, s.key); err != nil {
			return err
		}
	}
	if s.listener, err = new(net.ListenConfig).Listen(cmd.Context(), "tcp", s.address); err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	if s.certificate != "" {
		s.listener = tls.NewListener(s.listener, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}})
	}
	return nil
}

func (s *serving) run(cmd *cobra.Command, base *kb.Base, _ []string) error {
	s.Base, s.Reviewer = base, cmp.Or(os.Getenv("SYNAT_REVIEWER"), loginName())
	s.Log = log.New(cmd.ErrOrStderr(), "synat: ", log.LstdFlags|log.Lmsgprefix)
	defer s.choice.sumUp()
	server, err := web.New(s.Options)
	if err != nil {
		return err
	}
	scheme, address := "https", s.listener.Addr().String()
	if s.certificate == "" {
		scheme = "http"
		if host, _, _ := net.SplitHostPort(address); !web.IsLoopback(host) {
			warn(cmd, "without --tls-cert, or a proxy that speaks HTTPS, the token crosses the network in the clear")
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Serving %s at %s://%s\n", base.Path(), scheme, address)
	return errors.Join(server.Serve(cmd.Context(), s.listener), server.Close())
}
