package registrytest

import (
	"net/http"
	"sync/atomic"
	"testing"
)

// Hub stands in for Docker Hub.
type Hub struct {
	*Registry
	pulls, anonymousPulls atomic.Int64
}

// DockerHub counts each GET of a manifest as a pull, and no HEAD, and refuses
// anonymous pulls past a limit (docs.docker.com/docker-hub/usage/pulls).
func DockerHub(t testing.TB, behind *Registry, anonymousLimit int) *Hub {
	hub := &Hub{}
	hub.Registry = (&front{serve: func(w http.ResponseWriter, c call, registry http.Handler) {
		if c.is(http.MethodGet, "manifests") {
			if c.anonymous && hub.anonymousPulls.Add(1) > int64(anonymousLimit) {
				Refuse(w, http.StatusTooManyRequests, "TOOMANYREQUESTS", "the pull rate limit is reached")
				return
			}
			hub.pulls.Add(1)
		}
		registry.ServeHTTP(w, c.Request)
	}}).start(t, behind)
	return hub
}

// Pulls returns how many there have been since it was last called.
func (h *Hub) Pulls() int { return int(h.pulls.Swap(0)) }
