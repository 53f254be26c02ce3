package tools_test

import (
	"encoding/json"
	"testing"
)

func TestAnOlderFileKeepsItsVerdictUntilItIsLearned(t *testing.T) {
	t.Parallel()
	page := `<img src="/gone.png"><p>[[12||NaN]]</p><button onclick="o.textContent = 'Open'">Show</button><p id="o"></p>`
	s := &script{t: t, server: borrow(t, true), app: serve(t, map[string]string{"/": page})}
	s.run([]string{"click text=Show", "replay PASS"})
	var file map[string]any
	if err := json.Unmarshal([]byte(read(t, s.file("flow"))), &file); err != nil {
		t.Fatal(err)
	}
	delete(file, "page")
	older, _ := json.Marshal(file)
	write(t, s.file("flow"), string(older))
	s.step("later PASS")
	s.app.setLater(false)
	for _, line := range []string{`replay PASS {"learn":true}`, "= Noted what its pages show", "replay PASS", "later FAIL", "= no NaN"} {
		s.step(line)
	}
}
