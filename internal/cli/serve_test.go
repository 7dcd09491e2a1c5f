package cli_test

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"synat/internal/cli"
)

func TestServeSpeaksHTTPSToThoseWithTheTokenAndStopsCleanly(t *testing.T) {
	// Its certificate is for loopback, and its client trusts that.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	args := []string{"serve", "--addr", "127.0.0.1:0", "--extractor", "keywords", "--db", filepath.Join(folder, "synat.db")}
	for flag, content := range map[string][]byte{
		"tls-cert":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"tls-key":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"token-file": []byte("0123456789abcdef\r\n"),
	} {
		args = append(args, "--"+flag, filepath.Join(folder, flag))
		if err := os.WriteFile(filepath.Join(folder, flag), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- cli.Run(ctx, args, nil, stdout, t.Output())
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	_, address, _ := strings.Cut(strings.TrimSpace(line), " at ")
	for token, want := range map[string]int{"0123456789abcdef": http.StatusOK, "wrong": http.StatusUnauthorized} {
		request, _ := http.NewRequest(http.MethodGet, address+"/api/stats", nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := lender.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want || response.TLS == nil {
			t.Errorf("%s with the token %s: %s", address, token, response.Status)
		}
	}
	if stop(); <-status != 0 {
		t.Error("the server did not stop cleanly")
	}
}
