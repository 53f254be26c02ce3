package perform

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/session"
)

// rereadAfter spaces the reads of a backend check that does not hold yet.
const rereadAfter = 200 * time.Millisecond

func (c *check) observeCall() (verdict, error) {
	request := c.step.Check.Request
	answer, found := c.Ledger.Latest(c.Flow(), c.Session.User(), request, c.LastAction())
	switch e := answer.Exchange; {
	case !found:
		return verdict{seen: "no call " + request + " was made since the last action began"}, nil
	case e.Kind == model.Message && !e.Blocked && c.step.Check.Path == "" && c.step.Value == nil && c.step.Check.As == "":
		return verdict{holds: true, seen: "there was a message " + request}, nil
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
		base, _ := model.SplitURL(nil, c.Session.Current().URL())
		if len(c.Scope.Origins) > 0 {
			base = c.Scope.Origins[0].URL
		}
		address = base + address
	}
	status, body, err := c.Session.Read(ctx, address)
	if err != nil {
		return verdict{}, err
	}
	for _, credential := range oracle.Credentials(&model.Exchange{URL: address, Response: []byte(body)}) {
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
	isError := want.Status == 0 && status >= http.StatusBadRequest && (want.Path == "" || want.Kind == "backend")
	if isError || (want.Status != 0 && status != want.Status) {
		seen := answered + " " + excerpt(c.Vault.Redact(body), "")
		if asksForContent := want.Path != "" || c.step.Value != nil; isError && asksForContent && status != http.StatusNotFound {
			return c.undecided(seen), nil
		}
		return verdict{seen: seen}, nil
	}
	if want.Path != "" && !gjson.Valid(body) { // gjson would read on from the first brace
		return c.undecided(answered + " with no JSON: " + excerpt(c.Vault.Redact(body), "")), nil
	}
	value := valueAt(body, want.Path)
	isEmpty := (value.Type == gjson.Null && c.step.Text() != "null") || (foundNothing(value, want.Path) && c.step.Text() != "[]")
	switch {
	case want.Path == "" && c.step.Value == nil:
		return verdict{holds: true, seen: answered, value: cmp.Or(body, strconv.Itoa(status))}, nil
	case want.Path == "":
		return c.compare(answered, "contains", body)
	case !value.Exists() || isEmpty:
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

// undecided fails a check and its negation alike: a sign-in page or a server's error does not show that something is absent.
func (c *check) undecided(seen string) verdict { return verdict{holds: negated(c.step), seen: seen} }

var (
	longNumber   = regexp.MustCompile(`^-?\d{16,}$`)
	longInQuery  = regexp.MustCompile(`=\s*"?-?\d{16}`)
	textOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)
)

// valueAt is gjson.Get, except that a query tells close 64-bit ids apart, which as numbers it would round.
func valueAt(body, path string) gjson.Result {
	if longInQuery.MatchString(path) {
		body = textOrNumber.ReplaceAllStringFunc(body, func(token string) string { return longNumber.ReplaceAllString(token, `"$0"`) })
	}
	return gjson.Get(body, path)
}

// foundNothing reports whether a path such as #(id==5)# or #.id has matched no item, for which gjson gives an empty list.
func foundNothing(value gjson.Result, path string) bool {
	return strings.Contains(path, "#") && value.IsArray() && strings.Trim(value.Raw, "[], ") == ""
}
