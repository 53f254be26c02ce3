package secret

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"edgepilot/scenarios/format"
)

const (
	envPrefix   = "EDGEPILOT_SECRET_"
	defaultFile = "secrets.env"
)

func (v *Vault) path() string { return cmp.Or(v.file, filepath.Join(v.store.Dir, defaultFile)) }

// reload reads the file and the environment, which wins. The lock is held, or not yet shared.
func (v *Vault) reload() (text string) {
	data, err := format.ReadText(v.path())
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	fromFile, parseErr := parse(string(data))
	if parseErr != nil {
		err = fmt.Errorf("%s: %w", v.path(), parseErr)
	}
	before := v.named
	v.loadErr, v.named = err, maps.Clone(before)
	if err == nil {
		v.named = maps.Clone(v.unwritten)
	}
	for name, value := range fromFile {
		v.named[strings.TrimPrefix(name, envPrefix)] = value
	}
	for _, pair := range os.Environ() {
		if rest, ok := strings.CutPrefix(pair, envPrefix); ok {
			// CI systems set a secret that they do not have to nothing.
			if name, value, _ := strings.Cut(rest, "="); value != "" {
				v.named[name] = value
			}
		}
	}
	if !maps.Equal(before, v.named) {
		v.index = nil
		for name, value := range before {
			if v.named[name] != value {
				v.retired = append(v.retired, value)
			}
		}
	}
	return string(data)
}

// variableOf is the variable of the environment that sets a secret. A shell takes no dash in its name.
func variableOf(name string) string { return envPrefix + strings.ReplaceAll(name, "-", "_") }

// Value returns a secret by its name.
func (v *Vault) Value(name string) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, known := v.named[name]; !known {
		v.reload()
	}
	if value := cmp.Or(os.Getenv(variableOf(name)), v.named[name]); value != "" {
		return value, nil
	}
	if v.loadErr != nil {
		return "", fmt.Errorf("the secret %s cannot be read: %w", name, v.loadErr)
	}
	return "", fmt.Errorf("the secret %s is missing: set %s, or add %[1]s=... to %[3]s", name, variableOf(name), v.path())
}

// Keep makes a value a secret, and returns its name: one that already has this value, or else a new
// one after kind. If the file cannot be written now, Flush tries again and says why.
func (v *Vault) Keep(kind, value string) string {
	name := ""
	choose := func() {
		for _, known := range slices.Sorted(maps.Keys(v.named)) {
			if v.named[known] == value && strings.HasPrefix(known, wordKind) == (kind == wordKind) {
				name = known
				return
			}
		}
		name = kind
		for n := 2; v.named[name] != ""; n++ {
			name = fmt.Sprintf("%s_%d", kind, n)
		}
		v.named[name], v.unwritten[name], v.index = value, value, nil
	}
	// The name is chosen under the file's lock, or two servers could give one name to two values. Our own is taken only
	// then, since Chrome's events wait for it.
	_ = v.store.Locked("secrets", func() error {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.reload()
		choose()
		return v.write()
	})
	if name == "" {
		v.mu.Lock()
		defer v.mu.Unlock()
		choose()
	}
	return name
}

// Flush writes the secrets that Keep could not.
func (v *Vault) Flush() error {
	v.mu.Lock()
	unwritten := len(v.unwritten)
	v.mu.Unlock()
	if unwritten == 0 {
		return nil
	}
	return v.store.Locked("secrets", func() error {
		v.mu.Lock()
		defer v.mu.Unlock()
		return v.write()
	})
}

// write appends to the file, so that a person's comments and order stay.
func (v *Vault) write() error {
	text := v.reload()
	if v.loadErr != nil || len(v.unwritten) == 0 {
		return v.loadErr
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(v.unwritten)) {
		line := dotenvLine(name, v.unwritten[name])
		if read, _ := parse(line); read[name] != v.unwritten[name] || v.named[name] != v.unwritten[name] {
			return fmt.Errorf("the secret %s cannot be written to %s: set %s%[1]s instead", name, v.path(), envPrefix)
		}
		text += line
	}
	path := v.file
	if path == "" {
		var err error
		path, err = v.store.Path(defaultFile)
		if err != nil {
			return err
		}
	}
	if err := format.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	clear(v.unwritten)
	return nil
}
