package validate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
)

const probeSent = "GET /healthz"

func healthChecks(trials trials) []Check {
	return []Check{{
		ID: "health.ready", Level: Must,
		Rule: "`/healthz` on `127.0.0.1:$OC_BRAIN_PORT` gives 200 and `status: \"ready\"` within 30 s. Other answers before that are fine.",
		Fix:  "Serve `GET /healthz` there, and answer `{\"status\":\"ready\",\"contract_version\":\"1\",\"busy\":false}`.",
		judge: on(trials.first, func(t *firstTrial) *finding {
			if t.startErr == nil {
				return nil
			}
			return breach(probeSent, `200 and "status": "ready"`, "%v", t.startErr).fixedBy(problem.HintOf(t.startErr))
		}),
	}, {
		ID: "health.version", Level: Must, Needs: []string{"health.ready"},
		Rule: "`contract_version` is the string `\"1\"`, and agrees with `runtime.yaml` or the image.",
		Fix:  "Answer `\"contract_version\": \"1\"`, with the quotes.",
		judge: on(trials.first, func(t *firstTrial) *finding {
			if t.health.ContractVersion == contract.Version && t.config.ContractVersion == contract.Version {
				return nil
			}
			return breach(probeSent, fmt.Sprintf("contract_version is the string %q", t.config.ContractVersion),
				"%s", describeField(t.health.Body, "contract_version"))
		}),
	}, {
		ID: "health.shape", Level: Must, Needs: []string{"health.ready"},
		Rule: "The body is a JSON object with a boolean `busy`.",
		Fix:  "Always include `busy`, as `true` or `false` without quotes.",
		judge: on(trials.first, func(t *firstTrial) *finding {
			if _, ok := field(t.health.Body, "busy").(bool); ok {
				return nil
			}
			return breach(probeSent, "busy is true or false", "%s", describeField(t.health.Body, "busy"))
		}),
	}, {
		ID: "health.idle", Level: Must, Needs: []string{"health.shape"},
		Rule: "`busy` is false before the first turn and once each one's response has closed, failed and refused ones included.",
		Fix:  "Clear `busy` in a `finally` or a `defer` that covers every way out of the handler. The platform kills a brain that it finds busy.",
		judge: each(
			on(trials.first, func(t *firstTrial) *finding {
				if t.health.Busy {
					return breach(probeSent+", before any turn", `"busy": false`, "%s", excerpt(t.health.Body)).fixedBy("Start with `busy` false.")
				}
				return t.turn.stillBusy()
			}),
			also(trials.refusal, func(t *refusalTrial) *finding { return cmp.Or(t.foreign.stillBusy(), t.malformed.stillBusy()) }),
			also(trials.failure, func(t *failureTrial) *finding { return t.failed.stillBusy() }),
		),
	}, {
		ID: "health.busy", Level: Must, Needs: []string{"health.shape", "turn.completes"},
		Rule: "`busy` is true during a turn.",
		Fix:  "Set `busy` when a turn is accepted, and report that same variable from `/healthz`.",
		judge: on(trials.held, func(t *heldTrial) *finding {
			switch {
			case !t.open:
				return t.notOpen()
			case t.healthErr != nil:
				return skip("the probe got no answer").unless("health.responsive")
			case !t.health.Busy:
				return breach(probeSent+", while a turn is held open", `"busy": true`, "%s", excerpt(t.health.Body))
			}
			return nil
		}),
	}, {
		ID: "health.responsive", Level: Must, Needs: []string{"turn.completes"},
		Rule: "Probes answer within 2 s throughout a turn.",
		Fix:  "Serve requests concurrently: use a threaded or async server, keep blocking calls off the event loop, and take no lock in `/healthz` that a turn holds.",
		judge: on(trials.held, func(t *heldTrial) *finding {
			if err := cmp.Or(t.healthErr, t.slowProbe); err != nil && t.open {
				return breach(probeSent+", during a turn", "an answer within 2 s", "%v", err).unless("turn.warm")
			}
			return t.notOpen()
		}),
	}, {
		ID: "health.loopback", Level: Should, Needs: []string{"health.ready"}, Managed: true,
		Rule: "The brain listens on loopback only.",
		Fix:  "Bind to `127.0.0.1`. With no host given, most servers listen on every interface, and `/turn` has no authentication.",
		judge: on(trials.first, func(t *firstTrial) *finding {
			if errors.Is(t.listenersErr, errors.ErrUnsupported) {
				return skip("this system does not show a process's sockets")
			} else if t.listenersErr != nil {
				return skip("the brain's sockets could not be read: %v", t.listenersErr)
			}
			for _, address := range t.listeners {
				if !address.Addr().IsLoopback() {
					return breach("", "only loopback addresses in the socket table", "the brain listens on %s", address)
				}
			}
			return nil
		}),
	}, {
		ID: "health.default-port", Level: Should, Needs: []string{"health.ready"}, Managed: true,
		Rule: "Without `OC_BRAIN_PORT`, the brain listens on port 8080.",
		Fix:  "Fall back to 8080, as in `process.env.OC_BRAIN_PORT || 8080`.",
		judge: func(c *checkRun) *finding {
			if !c.Launcher.Isolated() {
				return skip("only a brain from an image has a port 8080 of its own")
			}
			return on(trials.defaultPort, func(t *defaultPortTrial) *finding {
				if t.err == nil {
					return nil
				}
				return breach(probeSent+", to a brain started without OC_BRAIN_PORT", "a ready answer on port 8080", "%v", t.err)
			})(c)
		},
	}}
}

// defaultPortTrial starts a brain without telling it a port.
type defaultPortTrial struct{ err error }

func (t *defaultPortTrial) stage(h *harness) { _, t.err = h.start() }

// field returns a member of a JSON object, or nil.
func field(body []byte, name string) any {
	var members object
	_ = json.Unmarshal(body, &members) // what is no object has no members, and the checks say so
	return members[name]
}

func describeField(body []byte, name string) string {
	what := "of another type"
	switch value := field(body, name).(type) {
	case nil:
		what = "missing"
	case float64:
		what = fmt.Sprintf("the number %v", value)
	case string:
		what = fmt.Sprintf("the string %q", excerpt(value))
	}
	return fmt.Sprintf("%s is %s, in %s", name, what, excerpt(body))
}
