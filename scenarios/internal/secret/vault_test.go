package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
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

func FuzzASecretReadsBackAsWritten(f *testing.F) {
	f.Add("it's \"${A}\"\r\n\\")
	f.Fuzz(func(t *testing.T, value string) {
		if read, err := parse("A=a\n" + dotenvLine("B", value) + "C='c'\n"); len(read) != 3 || read["B"] != value {
			t.Errorf("%q came back as %q, %v", value, read, err)
		}
	})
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
		"D=Summer$2024x\nE=\"$HOME ${X}\"\nmy-key=a-b\nF=${A}!\nexport low=x\nG=${low}${my-key}\nH=\"dom\\user1\"\nI='${low}'\n" +
		"J = a#b # note\nK='a b' # note\n" + `L="it's \"x\"\!\\${NOTHING}"` + "\nM=a\\$b\nN='two\nlines'")
	for name, want := range map[string]string{"A": "one", "B": "from the environment", "C": "three",
		"D": "Summer$2024x", "E": "$HOME ${X}", "my-key": "a-b", "F": "one!", "G": "xa-b", "H": `dom\user1`, "I": "${low}",
		"J": "a#b", "K": "a b", "L": `it's "x"!\`, "M": "a$b", "N": "two\nlines"} {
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

// fake is plainly no credential, and has the look of one.
func fake(length int) string { return strings.Repeat("Fake0Key1", length)[:length] }

func TestASecretIsKnownByItsForm(t *testing.T) {
	pem := func(kind string) string {
		return "-----BEGIN " + kind + "PRIVATE KEY-----\n" + fake(20) + "\n" + fake(9) + "\n-----END " + kind + "PRIVATE KEY-----"
	}
	hex := strings.Repeat("fa4e", 8)
	for around, value := range map[string]string{
		"%s": "sk_" + "live_" + fake(24), "use %s.": "ghp" + "_" + fake(16), "(%s)": "AKIA" + strings.Repeat("FAK3", 4), `{"k":"%s"}`: fake(40),
		"Yours: %s": "acme_key_" + hex, "API key: %s": hex, "Bearer %s": "eyJ" + fake(9) + ".eyJ" + fake(9) + "." + fake(9),
		"a\n%s\nb": pem(""), "key %s": pem("OPENSSH "),
		"postgres://app:%s@db:5432/shop": "fake-p@ss", "redis://:%s@cache": "fk", "Server=db;Password=%s;Pooling=true": "fake.word",
		"jdbc:mysql://db/shop?user=app&password=%s&ssl=true": "fake-word", `"one\n%s"`: fake(32),
	} {
		text, vault := fmt.Sprintf(around, value), Open(format.Store{Dir: t.TempDir()}, "")
		if masked := regexp.MustCompile(`\[redacted( \w+)?\]`).ReplaceAllString(vault.Redact(text), "%s"); masked != around {
			t.Errorf("%q is masked as %q", text, masked)
		}
		bound := vault.Bind(text)
		if again, err := (&format.Scope{Secret: vault.Value}).Expand(bound); strings.Contains(bound, value) || again != text {
			t.Errorf("%q is saved as %q, which gives %q, %v", text, bound, again, err)
		}
	}
	vault := Open(format.Store{Dir: t.TempDir()}, "")
	for _, text := range []string{"{{key=" + fake(40) + "}}", "{{a1.key=" + fake(40) + "}}"} {
		if bound := vault.Bind(text); strings.Contains(bound, "Fake") {
			t.Errorf("a default is saved as %q", bound)
		}
	}
	vault = Open(format.Store{Dir: t.TempDir()}, "") // the first has kept what these start with
	if vault.Redact(fake(33)) == vault.Redact(fake(34)) {
		t.Error("two tokens have one mask")
	}
	for value, isID := range map[string]bool{fake(32): true, fake(40): true, "sk_" + "live_" + fake(24): false, fake(32) + " is yours": false} {
		if (vault.Scrub(value) == value) != isID {
			t.Errorf("in traffic, %q is %q", value, vault.Scrub(value))
		}
	}
	for _, text := range []string{
		"123e4567-e89b-12d3-a456-426614174000", hex + "0a1b2c3d", "cus_" + fake(14), "/documents/" + fake(44), "https://ada@example.com:8080/a@b",
		"AbstractSingletonProxyFactoryBean2", "api_key_management_settings", "token: not-yet-created-here", "postgres://app:{{secret.DB}}@db",
		"Quarterly-Report-2031-Q3-Final-v2.pdf", "MuiButtonBase-root-MuiIconButton-sizeMedium-1", "-----BEGIN PRIVATE KEY----- …",
	} {
		if vault.Holds(text) {
			t.Errorf("%q is taken for a secret", text)
		}
	}
}

func TestManyCookiesAddNoWorkToMasking(t *testing.T) {
	vault := Open(format.Store{Dir: t.TempDir()}, "")
	for i := range 3 * maxCredentials {
		cookie := fmt.Sprintf("%x/%d", sha256.Sum256([]byte{byte(i), byte(i >> 8)}), i)
		if vault.Hide(cookie); vault.Redact("sid="+url.QueryEscape(cookie)) != "sid="+Mask {
			t.Fatalf("cookie %d is not masked", i)
		}
	}
	for _, text := range []string{"Place order", "100% of /orders?page=2"} {
		if tried := len(vault.candidates(text)); tried > 0 {
			t.Errorf("%d forms are looked for in %q", tried, text)
		}
	}
}
