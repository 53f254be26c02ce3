package record

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

var (
	// sentField is a short value with its name, in JSON or a form, or with the segment before it in an address.
	sentField   = regexp.MustCompile(`([A-Za-z][\w.\[\]-]*)("\s*:\s*"?|=|/)(\d{1,2})(["/?&,\s]|}[^}]|}?$)`)
	secretField = regexp.MustCompile(`"([\w.\[\]-]+)"\s*:\s*"([^"\\]+)"|(?:^|&)([\w.\[\]-]+)=([^&]+)`)
)

// prepareRequest makes a request portable: its origin by name, its credentials as secrets, and new ids by their source.
func (r *Recorder) prepareRequest(send *format.Send) {
	method, address := send.Parts()
	if !strings.HasPrefix(address, "/") || len(r.Scope.Origins) > 0 {
		address = r.portable(address)
	}
	send.Request, send.Body = method+" "+r.bindShortIDs(address), r.bindShortIDs(format.BindFresh(send.Body, r.fresh))
	r.keepSentSecrets(send)
}

func (r *Recorder) keepSentSecrets(send *format.Send) {
	for _, field := range secretField.FindAllStringSubmatch(send.Body, -1) {
		if value := field[2] + field[4]; oracle.IsCredentialName(field[1]+field[3]) && !strings.Contains(value, "{{") {
			send.Body = strings.Replace(send.Body, field[0], strings.Replace(field[0], value, r.secret("PASSWORD", value), 1), 1)
		}
	}
	for name, value := range send.Headers {
		name, token := strings.ToLower(name), (*value)[strings.LastIndex(*value, " ")+1:]
		isCredential := oracle.IsCredentialName(name) || name == "authorization" || strings.HasSuffix(name, "-key")
		if isCredential && !strings.Contains(*value, "{{") {
			*value = strings.TrimSuffix(*value, token) + r.secret("TOKEN", token)
		}
	}
}

func (r *Recorder) secret(kind, value string) string {
	return "{{secret." + r.Vault.Keep(kind, value) + "}}"
}

// bindShortIDs follows an id that is too short to be known by itself, where it is named as the write that made it is.
func (r *Recorder) bindShortIDs(text string) string {
	return sentField.ReplaceAllStringFunc(text, func(field string) string {
		parts := sentField.FindStringSubmatch(field)
		name, value := parts[1], parts[3]
		for _, id := range slices.Backward(r.fresh) {
			if at := r.draft.AssertionIndex(id.Assertion); at >= 0 && id.Value == value &&
				oracle.IsNamedFor(name, id.Path, r.draft.Assertions[at].Operation) {
				return fmt.Sprintf("%s%s{{%s.%s=%s}}%s", name, parts[2], id.Assertion, id.Path, value, parts[4])
			}
		}
		return field
	})
}

// Proof is what witnesses show of a draft's writes.
type Proof struct {
	Assertions []model.Assertion
	Unchecked  []string
	Unproved   []model.Assertion
}

// Prove asks the witnesses. For a draft that ends by cleaning up, they were asked before that.
func (r *Recorder) Prove(ctx context.Context, scenario *format.Scenario) (*Proof, error) {
	if r.beforeCleanup != nil && scenario.CleanupFrom() < len(scenario.Steps) {
		return r.beforeCleanup, nil
	}
	proof := &Proof{}
	proof.Assertions, proof.Unproved = r.readBack(ctx, scenario)
	err := r.readRows(ctx, scenario, proof)
	expected := scenario.Expectations
	expected.Assertions = slices.Concat(expected.Assertions, proof.Assertions)
	proof.Unchecked = append(r.Ledger.Match(expected, r.Flow()).Unshown(), proof.Unchecked...)
	return proof, err
}

// proveBefore asks them before a step that begins to clean up.
func (r *Recorder) proveBefore(ctx context.Context, step *format.Step) (err error) {
	switch {
	case !step.IsCleanup() && step.Action != format.User:
		r.beforeCleanup = nil
	case step.IsCleanup() && r.beforeCleanup == nil && r.Len() > 0:
		r.drain(ctx)
		r.beforeCleanup, err = r.Prove(ctx, r.Scenario())
		if err != nil {
			r.beforeCleanup = nil
		}
	}
	return err
}
