package oracle

import (
	"fmt"
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// tablesOf reads lines such as "issues gains id=3 subject=Leak", in which _ is a blank. The first column is the key.
// In a row that changes, only the values after + have.
func tablesOf(text string) Tables {
	tables := Tables{"issues": {Name: "issues"}}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		t, row := &model.Table{Name: words[0]}, model.Row{Fate: model.Fate(words[1])}
		for i, word := range words[2:] {
			name, text, _ := strings.Cut(word, "=")
			t.Columns = append(t.Columns, model.Column{Name: strings.TrimPrefix(name, "+"), Key: i == 0})
			changed := row.Fate == model.Gains || row.Fate == model.Loses || name[0] == '+'
			row.Cells = append(row.Cells, model.Cell{Text: strings.ReplaceAll(text, "_", " "), Changed: changed, WasEmpty: changed})
		}
		if row.Key = row.Cells[0].Text + "\x00"; tables[t.Name] != nil {
			t.Rows = tables[t.Name].Rows
		}
		t.Rows, tables[t.Name] = append(t.Rows, row), t
	}
	return tables
}

// ticket is a flow that opens one and approves it, with what it stores changed so.
func ticket(v variant, changes ...string) (s *story, now Tables, earlier []Tables) {
	s = newStory()
	title := s.own("Leak", v)
	s.step(model.Types, "High", "3").Steps[2].Element.Field = "issue[priority_id]"
	s.step(model.Types, "12,50").step(model.Acts).call("POST /issues", object{"subject": title, "priority_id": 3, "fee": 12.5}, 201, v.fill(`{"id":$ID}`))
	s.step(model.Acts).call(v.fill("POST /issues/$ID/approve"), `{}`, 200, `{}`)
	rows := v.fill(`
issues gains id=$ID subject=Leak_` + s.Unique + ` priority_id=3 state=Approved token=hunter2 created_on=2031-06-10T09:00:0$ID
fees gains id=9$ID issue_id=$ID cents=1250 tax=238
users changes id=3 login=ann +last_login=2031-06-10T09:00:0$ID
sessions gains id=k8f3a2c$ID data={"user":3}
`)
	return s, tablesOf(strings.NewReplacer(changes...).Replace(rows)), []Tables{tablesOf(strings.ReplaceAll(rows, "Approved", "Pending"))}
}

func learnedTicket() (guessed, learned model.Expectations) {
	s, now, earlier := ticket(variant{id: 3})
	guessed = s.infer()
	guessed.Assertions = append(guessed.Assertions, s.match(guessed).InferRows(now, earlier, &Names{Next: 2})...)
	s, now, _ = ticket(variant{id: 4})
	learned, _ = s.match(guessed).Learn(nil, s.match(guessed).CheckRows(now, false))
	return guessed, learned
}

func TestOnlyTheFlowsOwnRowsBecomeAssertions(t *testing.T) {
	guessed, learned := learnedTicket()
	const want = `issues gains 1 row: subject=s2, priority_id=s3, state="Approved"`
	text := descriptions(guessed) + fmt.Sprint(learned)
	if !strings.Contains(text, want) || len(guessed.Assertions) != 4 || strings.Contains(text, "token") || !strings.Contains(descriptions(learned), `tax="238"`) {
		t.Error(descriptions(guessed), "\n", descriptions(learned))
	}
	s, now, _ := ticket(variant{id: 5})
	if verdict := s.match(learned).CheckRows(now, false); len(verdict.Findings) > 0 || len(s.match(learned).Unproved(verdict.Proved)) > 0 {
		t.Error(verdict.Findings, verdict.Proved)
	}
}

func TestARowThatIsStoredWronglyFails(t *testing.T) {
	guessed, learned := learnedTicket()
	const another = "\nissues changes id=1 subject=Old priority_id=1 +state=Approved token= created_on=\nfees"
	const colleagues = "\nissues gains id=77 subject=Other priority_id=1 state=Approved token= created_on="
	for _, c := range []struct {
		changes          []string
		guessed, learned string
	}{
		{[]string{"priority_id=3", "priority_id=1"}, `priority_id: expected "High", entered by s3, got "1"`, "priority_id"},
		{[]string{"Approved", "Pending"}, `state: expected "Approved", got "Pending"`, "state"},
		{[]string{"cents=1250", "cents=12"}, "cents", "cents"},
		{[]string{"issue_id=5", "issue_id=4"}, `issue_id: expected 5`, "issue_id"},
		{[]string{"issues gains", "issues stays", "Leak", "Old", "u5kq", "u4kq"}, `a new row with subject="Leak u5kq"`, "a new row"},
		{[]string{"tax=238", "tax=250"}, "", `tax: expected "238", got "250"`},
		{[]string{"\nfees", another}, "", `row 1 with state="Approved" too`},
		{[]string{"\nfees", colleagues + another}, "", ""},
	} {
		s, now, _ := ticket(variant{id: 5}, c.changes...)
		for want, expected := range map[*string]model.Expectations{&c.guessed: guessed, &c.learned: learned} {
			findings := s.match(expected).CheckRows(now, false).Findings
			if !strings.Contains(fmt.Sprint(findings), *want) || (len(findings) == 0) != (*want == "") {
				t.Errorf("%q: %v, not %q", c.changes, findings, *want)
			}
		}
	}
	s, now, _ := ticket(variant{id: 5}, "\nfees", another)
	if verdict := s.match(learned).CheckRows(now, true); len(verdict.Findings) > 0 || len(verdict.Shared) != 1 {
		t.Errorf("beside other runs: %v, %v", verdict.Findings, verdict.Shared)
	}
}

func TestAcceptingFollowsAColumnAndNoLoss(t *testing.T) {
	_, learned := learnedTicket()
	for changes, isMended := range map[[2]string]bool{
		{"subject=", "title="}: true, {"state=", "phase="}: true, {"Approved", "Cleared"}: true, {"priority_id=3", "priority_id=1"}: false,
	} {
		s, now, _ := ticket(variant{id: 5}, changes[:]...)
		verdict := s.match(learned).CheckRows(now, false)
		at := learned.AssertionIndex(verdict.Findings[0].Assertion)
		revision, mends := verdict.Revise(learned.Assertions[at])
		accepted := model.Expectations{Assertions: append(Forget(learned.Assertions, ""), *revision.Now)}
		accepted.Assertions[at], accepted.Assertions = *revision.Now, accepted.Assertions[:len(learned.Assertions)]
		if mends != isMended || (mends && len(s.match(accepted).CheckRows(now, false).Findings) > 0) {
			t.Errorf("%q: %v, %s", changes, mends, revision.Now.Description)
		}
	}
}

func TestADeletedRowMustBeGone(t *testing.T) {
	for name, c := range map[string]struct{ path, gone, kept string }{
		"one that the flow made": {"/issues/$ID", "", "issues gains id=$ID subject=Leak_u$IDkq"},
		"one that was there":     {"/issues/2", "issues loses id=2 subject=", "issues loses id=1 subject="},
	} {
		run := func(v variant) (*story, Tables) {
			s := newStory()
			s.own("Leak", v)
			if c.gone == "" {
				s.step(model.Acts).call("POST /issues", object{"subject": "Leak " + s.Unique}, 201, v.fill(`{"id":$ID}`))
			}
			s.step(model.Acts).call("DELETE "+v.fill(c.path), "", 204, "")
			return s, tablesOf(v.or(c.gone, c.kept))
		}
		s, now := run(variant{id: 3})
		expected := s.infer()
		expected.Assertions = append(expected.Assertions, s.match(expected).InferRows(now, []Tables{tablesOf("issues gains id=3 subject=Leak_u3kq")}, &Names{Next: 9})...)
		for _, broken := range []bool{false, true} {
			s, now := run(variant{4, broken})
			if verdict := s.match(expected).CheckRows(now, false); (len(verdict.Findings) > 0) != broken || (len(verdict.Proved) > 0) == broken {
				t.Errorf("%s: %v, %v\n%s", name, verdict.Findings, verdict.Proved, descriptions(expected))
			}
		}
	}
}

func TestAColumnThatIsMadeFromOthersIsNotChecked(t *testing.T) {
	s, _, _ := ticket(variant{id: 3})
	rows := s.match(s.infer()).InferRows(tablesOf("issues gains id=3 subject=Leak_"+s.Unique+" words=find_Leak_"+s.Unique+"_here"), nil, &Names{Next: 2})
	if len(rows) != 1 || strings.Contains(rows[0].Description, "words") {
		t.Errorf("got %v", rows)
	}
}
