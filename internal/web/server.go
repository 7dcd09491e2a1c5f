// Package web is the workbench: pages and a JSON API over a knowledge base. Each
// page shows what an operation of the API returns, and each operation calls what
// the matching command calls.
package web

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"synat/internal/kb"
	"synat/internal/label"
)

// The time that a request may take to arrive, and then to be answered.
const (
	headerTime   = 10 * time.Second
	bodyTime     = time.Minute
	answerTime   = 3 * time.Minute
	idleTime     = 2 * time.Minute
	shutdownTime = 10 * time.Second
)

// Options say what a Server works on, and whom it answers.
type Options struct {
	Base      *kb.Base
	Extractor label.Extractor
	// Reviewer signs the reviews of those who give no name.
	Reviewer string
	// Token, if set, is asked of every client. Without one, only clients that call
	// the server by a loopback name are answered.
	Token string
	// Hosts are the names, besides localhost and IP addresses, that the server goes by.
	Hosts []string
	// Log hears of the server's own failures.
	Log *log.Logger
}

// A Server is the workbench.
type Server struct {
	Options
	handler    http.Handler
	api, pages huma.API
	templates  *template.Template
	watcher    *kb.Watcher
	stop       context.CancelFunc

	// Pages and answers follow the whole base, and the others only its feeds.
	rendered, answers, feeds, analyses *cache
}

// New returns a server, which the caller closes.
func New(o Options) (*Server, error) {
	o.Log = cmp.Or(o.Log, log.Default())
	s := &Server{Options: o}
	var err error
	if s.templates, err = parseTemplates(); err != nil {
		return nil, err
	}
	if s.watcher, err = o.Base.Watch(); err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.rendered = newCache(life, 256, s.watcher.Version)
	s.answers = newCache(life, 256, s.watcher.Version)
	s.feeds = newCache(life, 2048, o.Base.FeedRevision)
	s.analyses = newCache(life, 16, o.Base.FeedRevision)
	// An analysis holds every vulnerability in memory.
	s.analyses.turns = make(chan struct{}, 1)

	mux := http.NewServeMux()
	s.addAPI(mux)
	s.addPages(mux)
	s.handler = s.guard(mux)
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// Serve answers until ctx ends, and then lets the requests under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, ErrorLog: s.Log, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: headerTime, ReadTimeout: bodyTime, WriteTimeout: answerTime + bodyTime, IdleTimeout: idleTime,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// Close stops what the server is still computing. It leaves the base open.
func (s *Server) Close() error {
	s.stop()
	return s.watcher.Close()
}

// changed follows every attempt to write, so that the writer, or the loser of a
// conflict, next sees the base as it is.
func (s *Server) changed() {
	s.answers.clear()
	s.rendered.clear()
}
