package secret

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"edgepilot/scenarios/format"
)

func TestAnyPasswordSurvivesTheFile(t *testing.T) {
	store := format.Store{Dir: t.TempDir()}
	for _, value := range []string{"0042", "a b#c", "it's", `say "hi"`, "$HOME ${X}", `back\slash\n`, "two\nlines", "ünï🔑", `end\`, " padded ", `'both"`} {
		vault := Open(store, "")
		name := vault.Keep("PASSWORD", value)
		if got, err := Open(store, "").Value(name); got != value {
			t.Errorf("%q came back as %q: %v %v", value, got, err, vault.Flush())
		}
	}
}

func TestTheFileIsReadAsPeopleSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secrets.env")
	open := func(content string) *Vault {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return Open(format.Store{Dir: t.TempDir()}, file)
	}
	t.Setenv("EDGEPILOT_SECRET_B", "from the environment")
	vault := open("\ufeffA=one\r\n# note\r\nB=two\r\nexport EDGEPILOT_SECRET_C=\"three\"\r\n" +
		"D=Summer$2024x\nE=\"$HOME ${X}\"\nmy-key=a-b\nF=${A}!\n")
	for name, want := range map[string]string{"A": "one", "B": "from the environment", "C": "three",
		"D": "Summer$2024x", "E": "$HOME ${X}", "my-key": "a-b", "F": "one!"} {
		if got, err := vault.Value(name); got != want {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
	if _, err := open("A=one\n<<<<<<< HEAD\nD=hunter2\n").Value("D"); err == nil || !strings.Contains(err.Error(), "secrets.env: line 2") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

func TestSecretsAreMaskedInEveryEncoding(t *testing.T) {
	const password = `p@ss "w0rd"&<é>`
	vault := Open(format.Store{Dir: t.TempDir()}, "")
	vault.Keep("PASSWORD", password)
	vault.Keep("CARD", "4242 4242 4242 4242")
	vault.Keep("CARD_CODE", "123")
	for _, text := range []string{password, url.QueryEscape(password), `p@ss \"w0rd\"\u0026\u003cé\u003e`, "4242424242424242", "cvc=123&", password[:13] + "…",
		base64.StdEncoding.EncodeToString([]byte("a:" + password)), base64.URLEncoding.EncodeToString([]byte("ada:" + password + "!"))} {
		if !strings.Contains(vault.Redact(text), Mask) {
			t.Errorf("%q is not masked", text)
		}
	}
	vault.Keep("PASSWORD", "P@ss w0rd!(~é*")
	for _, text := range []string{"P%40ss%20w0rd!(~%C3%A9*", "P%40ss+w0rd%21%28%7E%C3%A9*", "P@ss%20w0rd!(~%c3%a9%2a"} {
		if got := vault.Redact("?pw=" + text + "&"); got != "?pw="+Mask+"&" {
			t.Errorf("%q became %q", text, got)
		}
	}
	if text := "order 51234"; vault.Holds(text) {
		t.Errorf("a short secret garbles %q", text)
	}
}

func TestWaitingForTheFileHoldsUpNoMasking(t *testing.T) {
	store := format.Store{Dir: t.TempDir()}
	vault := Open(store, "")
	var keeping sync.WaitGroup
	defer keeping.Wait()
	err := store.Locked("secrets", func() error {
		keeping.Go(func() { vault.Keep("PASSWORD", "opensesame") })
		for range 1000 { // each would hang once Keep had the vault's lock
			runtime.Gosched()
			vault.Hide("cookie-1234")
		}
		return nil
	})
	if err != nil || !vault.Holds("cookie-1234") {
		t.Error(err)
	}
}
