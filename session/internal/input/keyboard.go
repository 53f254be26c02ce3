package input

import (
	"context"
	"errors"
	"strings"

	"github.com/chromedp/cdproto/input"

	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
)

// editingCommands make the shortcuts work on every system: on macOS the menu bar has them, not the page.
var editingCommands = map[string]string{"a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo"}

func keyEvents(k key, modifiers int64) (down, up input.DispatchKeyEventParams) {
	if k.shifted {
		modifiers |= shiftBit
	} else if modifiers&shiftBit != 0 && strings.HasPrefix(k.code, "Key") {
		k.name, k.text = strings.ToUpper(k.name), strings.ToUpper(k.text)
	}
	up = input.DispatchKeyEventParams{Type: "keyUp", Key: k.name, Code: k.code, WindowsVirtualKeyCode: k.keyCode, Modifiers: modifiers}
	down = up
	down.Type = "rawKeyDown"
	if k.text != "" && modifiers&^shiftBit == 0 {
		down.Type, down.Text, down.UnmodifiedText = "keyDown", k.text, k.text
	}
	if command := editingCommands[k.name]; command != "" && (modifiers == controlBit || modifiers == metaBit) {
		down.Commands = []string{command}
	}
	return down, up
}

func sendKeys(ctx context.Context, t *page.Tab, events ...any) error {
	return t.Input(ctx, input.DispatchKeyEvent.Method, events...)
}

// holding does something while modifier keys are down.
func holding(ctx context.Context, t *page.Tab, held []key, do func() error) error {
	if len(held) == 0 {
		return do()
	}
	var downs, ups []any
	var bits int64
	for _, k := range held {
		_, up := keyEvents(k, bits)
		bits |= modifierBits[k.name]
		down, _ := keyEvents(k, bits)
		downs, ups = append(downs, down), append([]any{up}, ups...)
	}
	if err := sendKeys(ctx, t, downs...); err != nil {
		return err
	}
	return errors.Join(do(), sendKeys(ctx, t, ups...))
}

func pressKey(ctx context.Context, t *page.Tab, chord string) error {
	names, pressed, err := parseChord(chord)
	if err != nil {
		return err
	}
	held, bits := modifierKeys(names)
	down, up := keyEvents(pressed, bits)
	return holding(ctx, t, held, func() error { return sendKeys(ctx, t, down, up) })
}

// typeKeys presses a key for each character, wherever the focus goes meanwhile.
func typeKeys(ctx context.Context, t *page.Tab, text string, between func() error) error {
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		down, up := keyEvents(characterKey(r), 0)
		if err := errors.Join(sendKeys(ctx, t, down, up), between()); err != nil {
			return err
		}
	}
	return nil
}

// focused gives an element the focus. Keys need no hit on it, but a page behind an overlay takes none from a person.
func (n Element) focused(ctx context.Context, selectAll, needsClearWay bool) (aimed, error) {
	target, err := n.aim(ctx, needs{Enabled: true})
	blocked := needsClearWay && wait.Is(err, wait.Covered)
	if wait.AsNotReady(err) != nil && !wait.IsGone(err) && !blocked {
		target, err = aimed{Element: n}, nil // what else is wrong, focusing will say
	}
	if err != nil {
		return aimed{}, err
	}
	var refusal *hindrance
	if err := n.World.Call(ctx, &refusal, "focus", n.ID, selectAll); err != nil {
		return aimed{}, err
	}
	return target, refusal.err(n.World)
}

// Press presses a key such as "Enter" or "Control+a" in an element, or with none wherever the focus is.
func (n Element) Press(ctx context.Context, chord string) (reached bool, err error) {
	if err := CheckKey(chord); err != nil {
		return false, err
	}
	if n.World == nil {
		if _, err := n.driver.pages.Documents(); err != nil {
			return false, err
		}
		return true, pressKey(ctx, n.driver.pages.Current(), chord)
	}
	state, err := n.fieldState(ctx)
	if err != nil {
		return false, err
	}
	// An open menu may lie over the field that has the focus already.
	current, _ := n.driver.focusedNode(ctx)
	target, err := n.focused(ctx, false, state.Method != "editor" && current != n.Node)
	if err != nil {
		return false, err
	}
	return target.deliver(ctx, true, func() error { return pressKey(ctx, n.tab(), chord) })
}

// focusedNode returns the element that has the focus, or none.
func (d *Driver) focusedNode(ctx context.Context) (page.Node, error) {
	worlds, err := d.pages.Documents()
	var focused page.Node
	for _, w := range worlds { // an inner frame's element comes after the frame's own
		var id int
		if w.Call(ctx, &id, "focused") == nil && id != 0 {
			focused = page.Node{World: w, ID: id}
		}
	}
	return focused, err
}
