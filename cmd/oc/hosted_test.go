package main

import (
	"fmt"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

// hostedRegistries maps each story's $REGISTRY to its stand-in for a hosted registry.
type hostedRegistries struct{ fronts sync.Map }

// start is startRegistry with a stand-in before it. Anyone may read under public/,
// and $REGISTRY_BEHIND is the same content with no front and no login.
//
//	hosted-registry gitlab [shadowed|alias] [login]   what becomes of the tag sha256-HEX
//	hosted-registry dockerhub [spent] [login]         no anonymous pulls are left
//	hosted-registry ghcr [login]
func (h *hostedRegistries) start(ts *testscript.TestScript, _ bool, args []string) {
	t := storyT(ts)
	behind := registrytest.Start(t, registrytest.Options{})
	var server *registrytest.Registry
	switch args[0] {
	case "gitlab":
		digestTag := registrytest.PlainTag
		if len(args) > 1 && args[1] != "login" {
			digestTag = registrytest.DigestTag(args[1])
		}
		server = registrytest.GitLab(t, behind, digestTag)
	case "dockerhub":
		limit := 100
		if slices.Contains(args, "spent") {
			limit = 0
		}
		hub := registrytest.DockerHub(t, behind, limit)
		server = hub.Registry
		h.fronts.Store(server.Host, hub)
	case "ghcr":
		packages := registrytest.GHCR(t, behind)
		server = packages.Registry
		h.fronts.Store(server.Host, packages)
	default:
		ts.Fatalf("usage: hosted-registry gitlab|dockerhub|ghcr")
		return
	}
	offerRegistry(ts, server, server.Host, args)
	ts.Setenv("REGISTRY_BEHIND", behind.Direct)
}

// printState prints what the stand-in has noted:
//
//	hosted-state              "pulls: N" on dockerhub, since it was last asked
//	hosted-state REPOSITORY   "source: URL" on ghcr
func (h *hostedRegistries) printState(ts *testscript.TestScript, _ bool, args []string) {
	switch front, _ := h.fronts.Load(ts.Getenv("REGISTRY")); front := front.(type) {
	case *registrytest.Hub:
		fmt.Fprintln(ts.Stdout(), "pulls:", front.Pulls())
	case *registrytest.Packages:
		fmt.Fprintln(ts.Stdout(), "source:", front.Source(args[0]))
	default:
		ts.Fatalf("$REGISTRY is neither dockerhub nor ghcr")
	}
}
