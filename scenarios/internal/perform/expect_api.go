package perform

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/oracle"
	"edgepilot/session"
)

// rereadAfter spaces the reads of a backend check that does not hold yet.
const rereadAfter = 200 * time.Millisecond

func (c *check) observeCall() (verdict, error) {
	request := c.step.Check.Request
	answer, found := c.Ledger.Latest(c.Flow(), request, c.LastAction())
	switch e := answer.Exchange; {
	case !found:
		return verdict{seen: "no call " + request + " was made since the last action began"}, nil
	case e.EndSeq == 0:
		return verdict{}, session.Waiting("%s has not been answered", request)
	case e.Failure != "":
		return verdict{}, session.Waiting("%s failed: %s", request, e.Failure)
	case e.Unread != "" && (c.step.Check.Path != "" || c.step.Value != nil):
		return verdict{}, fmt.Errorf("the body of %s was not checked: %s", request, e.Unread)
	default:
		return c.judgeAnswer(answer.Status, cmp.Or(answer.Body.Raw, string(e.Response)))
	}
}

func (c *check) observeBackend(ctx context.Context) (verdict, error) {
	if time.Since(c.lastRead) < rereadAfter {
		return c.last, nil
	}
	address := strings.TrimSpace(c.step.Check.Request)
	if strings.HasPrefix(strings.ToUpper(address), "GET ") {
		address = strings.TrimSpace(address[4:])
	}
	if strings.HasPrefix(address, "/") {
		base, _ := oracle.SplitURL(nil, c.Session.Current().URL())
		if len(c.Scope.Origins) > 0 {
			base = c.Scope.Origins[0].URL
		}
		address = base + address
	}
	status, body, err := c.Session.Read(ctx, address)
	if err != nil {
		return verdict{}, err
	}
	for _, credential := range oracle.Credentials(&oracle.Exchange{URL: address, Response: []byte(body)}) {
		c.Vault.Hide(credential)
	}
	c.last, err = c.judgeAnswer(status, body)
	c.lastRead = time.Now()
	return c.last, err
}

// judgeAnswer checks the status, then the value at the path. An error status passes only where it is
// asked for, or where a field of a page's own call is.
func (c *check) judgeAnswer(status int, body string) (verdict, error) {
	want := c.step.Check
	answered := fmt.Sprintf("%s answered %d", want.Request, status)
	if (want.Status != 0 && status != want.Status) || (want.Status == 0 && status >= http.StatusBadRequest && (want.Path == "" || want.Kind == "backend")) {
		return verdict{seen: answered + " " + excerpt(c.Vault.Redact(body), "")}, nil
	}
	switch value := gjson.Get(body, want.Path); {
	case want.Path == "" && c.step.Value == nil:
		return verdict{holds: true, seen: answered, value: cmp.Or(body, strconv.Itoa(status))}, nil
	case want.Path == "":
		return c.compare(answered, "contains", body)
	case !value.Exists() || (value.Type == gjson.Null && c.step.Text() != "null"):
		return verdict{seen: fmt.Sprintf("%s with no %s in %s", answered, want.Path, excerpt(c.Vault.Redact(body), want.Path))}, nil
	case value.Type == gjson.Number:
		forms := []string{value.Raw}
		if wanted, err := strconv.ParseFloat(c.step.Text(), 64); err == nil && wanted == value.Num && len(value.Raw) < 16 {
			forms = append(forms, c.step.Text())
		}
		return c.compare(want.Path+" is", "equals", forms...)
	case value.Type == gjson.String:
		return c.compare(want.Path+" is", "equals", value.Str)
	default:
		return c.compare(want.Path+" is", "equals", value.Raw, gjson.Get(value.Raw, "@ugly").Raw)
	}
}
