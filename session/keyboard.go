package session

import (
	"context"
	"errors"
	"strings"

	"github.com/chromedp/cdproto/input"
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
	if down.Type = "rawKeyDown"; k.text != "" && modifiers&^shiftBit == 0 {
		down.Type, down.Text, down.UnmodifiedText = "keyDown", k.text, k.text
	}
	if command := editingCommands[k.name]; command != "" && (modifiers == controlBit || modifiers == metaBit) {
		down.Commands = []string{command}
	}
	return down, up
}

func (t *Tab) keys(ctx context.Context, events ...any) error {
	return t.input(ctx, input.DispatchKeyEvent.Method, events...)
}

// holding does something while modifier keys are down.
func (t *Tab) holding(ctx context.Context, held []key, do func() error) error {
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
	if err := t.keys(ctx, downs...); err != nil {
		return err
	}
	return errors.Join(do(), t.keys(ctx, ups...))
}

func (t *Tab) press(ctx context.Context, chord string) error {
	names, pressed, err := parseChord(chord)
	if err != nil {
		return err
	}
	held, bits := modifierKeys(names)
	down, up := keyEvents(pressed, bits)
	return t.holding(ctx, held, func() error { return t.keys(ctx, down, up) })
}

// typeKeys presses a key for each character, wherever the focus goes meanwhile.
func (t *Tab) typeKeys(ctx context.Context, text string, between func() error) error {
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		down, up := keyEvents(characterKey(r), 0)
		if err := errors.Join(t.keys(ctx, down, up), between()); err != nil {
			return err
		}
	}
	return nil
}

// focused gives an element the focus. Keys need no hit on it, but a page behind an overlay takes none from a person.
func (n Node) focused(ctx context.Context, selectAll, needsClearWay bool) (aimed, error) {
	target, err := n.aim(ctx, needs{Enabled: true})
	var notReady *NotReady
	if errors.As(err, &notReady) && !notReady.Gone && (!needsClearWay || !strings.Contains(notReady.Reason, "covered")) {
		target, err = aimed{Node: n}, nil // what else is wrong, focusing will say
	}
	if err != nil {
		return aimed{}, err
	}
	var refusal string
	if err := n.world.call(ctx, &refusal, "focus", n.id, selectAll); err != nil {
		return aimed{}, err
	}
	if refusal != "" {
		return aimed{}, Waiting("%s", refusal)
	}
	return target, nil
}

// Press presses a key such as "Enter" or "Control+a" in an element, or with none wherever the focus is.
func (s *Session) Press(ctx context.Context, n Node, chord string) (reached bool, err error) {
	if err := CheckKey(chord); err != nil {
		return false, err
	}
	if n.world == nil {
		if _, err := s.documents(); err != nil {
			return false, err
		}
		return true, s.Current().press(ctx, chord)
	}
	state, err := n.fieldState(ctx)
	if err != nil {
		return false, err
	}
	// An open menu may lie over the field that has the focus already.
	current, _ := s.focusedNode(ctx)
	target, err := n.focused(ctx, false, state.Method != "editor" && current != n)
	if err != nil {
		return false, err
	}
	return target.deliver(ctx, true, func() error { return n.world.frame.tab.press(ctx, chord) })
}

// focusedNode returns the element that has the focus, or none.
func (s *Session) focusedNode(ctx context.Context) (Node, error) {
	worlds, err := s.documents()
	var focused Node
	for _, w := range worlds { // an inner frame's element comes after the frame's own
		var id int
		if w.call(ctx, &id, "focused") == nil && id != 0 {
			focused = Node{w, id}
		}
	}
	return focused, err
}
