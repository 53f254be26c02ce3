// Shared by every scenario that edge-pilot exports into this folder.
package support;

import java.io.File;
import java.util.*;
import java.util.function.*;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.openqa.selenium.*;
import org.openqa.selenium.interactions.Actions;

/** One run of a scenario. Each action waits for exactly one element, and never takes the first of several. */
public final class Flow extends Traffic {
    private static final int WAIT_MS = 5000;
    private static final int OPTIONAL_WAIT_MS = 2000;
    private static final String NEAR = """
        const [alikes, row, source, flags] = arguments, wanted = new RegExp(source, flags);
        const own = (e) => [...e.childNodes].map((node) => (node.nodeType === 3 ? node.nodeValue : ' ')).join('');
        const says = (e) => [own(e), flags ? '' : e.textContent, e.getAttribute('aria-label')].some((text) => text && wanted.test(text));
        const marks = [...document.querySelectorAll('body :not(script, style)')].filter(says);
        const all = [...document.querySelectorAll(row)].filter((e) => marks.some((mark) => e.contains(mark)) && alikes.some((alike) => e.contains(alike)));
        const smallest = all.filter((e) => !all.some((other) => other !== e && e.contains(other)));
        return alikes.filter((alike) => smallest.some((e) => e.contains(alike)));""";
    private static final String OWN_ROW = """
        const [found, source, flags] = arguments;
        function isInOtherRow(element) {
          const wanted = new RegExp(source, flags);
          const within = (root) => [root, ...Array.from(root.querySelectorAll('*'))];
          const ownText = (part) => Array.from(part.childNodes, (node) => (node.nodeType === 3 ? node.nodeValue : '')).join(' ');
          const says = (root) => within(root).some((part) => wanted.test(ownText(part)));
          let row = element;
          while (row.parentElement && !says(row.parentElement)) row = row.parentElement;
          const isLike = (other) => other.tagName === row.tagName && other.classList[0] === row.classList[0];
          const hasOwnWords = within(row).some((part) => ownText(part).trim() && !element.contains(part) && !part.closest('a, button, label, select'));
          return !says(row) && hasOwnWords && Array.from(row.parentElement?.children ?? []).some((other) => isLike(other) && says(other));
        }
        return found.filter((element) => !isInOtherRow(element));""";

    private final Map<String, String> tabs = new HashMap<>();

    public Flow(WebDriver driver, String timeZone) {
        super(driver, timeZone);
        tabs.put("main", driver.getWindowHandle());
    }

    private static By locator(String description, Function<SearchContext, List<WebElement>> find) {
        return new By() {
            @Override public List<WebElement> findElements(SearchContext context) { return find.apply(context); }

            @Override public String toString() { return description; }
        };
    }

    private List<WebElement> elements(String source, Object... arguments) {
        return ((List<?>) script(source, arguments)).stream().map(WebElement.class::cast).toList();
    }

    /** Of several like elements, the one in the smallest container that has each text or pattern. */
    public By near(By alikes, String container, Object... texts) {
        return locator(alikes + " near " + Arrays.toString(texts), context -> {
            List<WebElement> all = alikes.findElements(context), found = new ArrayList<>(all);
            for (Object text : texts) {
                Pattern wanted = text instanceof Pattern loose ? loose : exactly((String) text);
                found.retainAll(elements(NEAR, all, container, wanted.pattern(), text instanceof Pattern ? "i" : ""));
            }
            return found;
        });
    }

    /** Leaves out an element of a row beside the one that has the texts: the last look-alike, once that row has lost its own. */
    public By ownRow(By by, Object... texts) {
        return locator(by.toString(), context -> {
            List<WebElement> found = by.findElements(context);
            for (Object text : texts) {
                Pattern wanted = text instanceof Pattern loose ? loose : exactly((String) text);
                found = elements(OWN_ROW, found, wanted.pattern(), text instanceof Pattern ? "i" : "");
            }
            return found;
        });
    }

    /** Ends the test at a step without which going on could do harm. */
    public void stop(String why) {
        throw new UnsupportedOperationException(why);
    }

    public By innermost(By by) {
        String source = "return arguments[0].filter((e, i, all) => !all.some((other) => other !== e && e.contains(other)))";
        return locator(by.toString(), context -> elements(source, by.findElements(context)));
    }

    public By inside(By outer, By by) {
        String source = "return arguments[0].filter((e) => arguments[1].some((outer) => outer !== e && outer.contains(e)))";
        return locator(by + " in " + outer, context -> elements(source, by.findElements(context), outer.findElements(context)));
    }

    public By filter(By by, String css) {
        return locator(by + " matching " + css, context -> elements("return arguments[0].filter((e) => e.matches(arguments[1]))", by.findElements(context), css));
    }

    public By nth(By by, int index) { return locator(by + " at " + index, context -> by.findElements(context).stream().skip(index).limit(1).toList()); }

    public By inFrames(By by, String... frames) {
        return locator(by + " in a frame", context -> {
            for (String frame : frames) driver.switchTo().frame(driver.findElement(By.cssSelector(frame)));
            return by.findElements(driver);
        });
    }

    private List<WebElement> all(By by) { return by.findElements(driver.switchTo().defaultContent()); }

    private List<WebElement> shown(By by) { return all(by).stream().filter(WebElement::isDisplayed).toList(); }

    private WebElement only(By by) {
        List<WebElement> found = all(by).size() > 1 ? shown(by) : all(by);
        require(found.size() == 1, found.size() + " elements match " + by);
        return found.get(0);
    }

    /** Waits for an element that can take input. The input itself is never repeated. */
    private WebElement ready(By by) {
        eventually(WAIT_MS, () -> require(only(by).isDisplayed() && only(by).isEnabled(), by + " is hidden or disabled"));
        return only(by);
    }

    private WebElement present(By by) {
        eventually(WAIT_MS, () -> only(by));
        return only(by);
    }

    /** Whether an optional element, such as a cookie banner, shows up. */
    public boolean appears(By by) { return failureOf(() -> eventually(OPTIONAL_WAIT_MS, () -> require(isVisible(by), "not there"))) == null; }

    public void navigate(String address) {
        switch (address) {
            case "back" -> driver.navigate().back();
            case "forward" -> driver.navigate().forward();
            case "reload" -> driver.navigate().refresh();
            default -> driver.get(absolute(address));
        }
    }

    public void click(By by) { ready(by).click(); }

    public void clickWith(By by, String button, int count, String modifiers) {
        List<CharSequence> held = modifiers.isEmpty() ? List.of() : keys(modifiers.split("\\+"));
        Actions actions = new Actions(driver).moveToElement(ready(by));
        held.forEach(actions::keyDown);
        for (int i = 0; i < count; i++) actions = button.equals("right") ? actions.contextClick() : actions.click();
        held.forEach(actions::keyUp);
        actions.perform();
    }

    public void fill(By by, String value) {
        WebElement field = ready(by);
        field.clear();
        if (!value.isEmpty()) field.sendKeys(value);
    }

    /** Clicks where the box is, since a styled one often hides under its label. */
    public void check(By by, boolean checked) {
        WebElement box = present(by);
        if (isChecked(by) != checked) new Actions(driver).moveToElement(box).click().perform();
        expectState(checked, WAIT_MS, () -> isChecked(by));
    }

    /** Chooses options by label or value. */
    public void select(By by, String... options) {
        List<String> wanted = List.of(options);
        WebElement select = ready(by);
        boolean multiple = select.getDomAttribute("multiple") != null;
        int found = 0;
        for (WebElement option : select.findElements(By.cssSelector("option"))) {
            boolean chosen = wanted.contains(option.getDomProperty("label")) || wanted.contains(option.getDomProperty("value"));
            if (chosen != option.isSelected() && (chosen || multiple)) option.click();
            if (chosen) found++;
        }
        require(found >= options.length, by + " does not offer " + wanted);
    }

    private static List<CharSequence> keys(String... names) {
        return Arrays.stream(names).<CharSequence>map(name -> name.length() <= 2 && !name.matches("F\\d") ? name
            : Keys.valueOf(name.replace("OrMeta", "").replace("Backspace", "BackSpace").replaceAll("([a-z])([A-Z])", "$1_$2").toUpperCase(Locale.ROOT))).toList();
    }

    public void press(By by, String... names) { ready(by).sendKeys(Keys.chord(keys(names))); }

    public void pressKeys(String... names) { driver.switchTo().activeElement().sendKeys(Keys.chord(keys(names))); }

    public void hover(By by) { new Actions(driver).moveToElement(ready(by)).perform(); }

    public void scroll(By by, int dx, int dy) {
        script("arguments[0].scrollIntoView({block: 'center'}); arguments[0].scrollBy(arguments[1], arguments[2])", present(by), dx, dy);
    }

    public void scrollPage(int dx, int dy) { new Actions(driver).scrollByAmount(dx, dy).perform(); }

    public void drag(By by, By destination) { new Actions(driver).dragAndDrop(ready(by), ready(destination)).perform(); }

    public void upload(By by, String... files) {
        present(by).sendKeys(Arrays.stream(files).map(file -> new File(file).getAbsolutePath()).collect(Collectors.joining("\n")));
    }

    private Alert dialog() {
        eventually(WAIT_MS, () -> driver.switchTo().alert());
        return driver.switchTo().alert();
    }

    public void answerDialog(boolean accept) {
        if (accept) dialog().accept();
        else dialog().dismiss();
    }

    public void answerPrompt(String text) {
        dialog().sendKeys(text);
        dialog().accept();
    }

    public void awaitTab(String name) {
        eventually(WAIT_MS, () -> tabs.put(name, driver.getWindowHandles().stream().filter(handle -> !tabs.containsValue(handle)).findFirst()
            .orElseThrow(() -> new AssertionError("No tab opened"))));
    }

    public void newTab(String name) { tabs.put(name, driver.switchTo().newWindow(WindowType.TAB).getWindowHandle()); }

    public void selectTab(String name) { driver.switchTo().window(tabs.get(name)); }

    public void closeTab(String name) {
        String current = driver.getWindowHandle();
        driver.switchTo().window(tabs.get(name)).close();
        if (!current.equals(tabs.get(name))) driver.switchTo().window(current);
    }

    public void expectState(boolean holds, int timeout, BooleanSupplier state) {
        eventually(timeout, () -> require(state.getAsBoolean() == holds, "Expected the state to be " + holds));
    }

    public void expectThat(boolean holds, int timeout, Supplier<String> read, Pattern wanted) {
        eventually(timeout, () -> {
            String seen = read.get();
            require((seen != null && wanted.matcher(seen).find()) == holds, "Expected " + (holds ? "" : "no ") + wanted + " in " + seen);
        });
    }

    public boolean isVisible(By by) { return count(by) > 0; }

    public boolean isChecked(By by) { return only(by).isSelected() || "true".equals(attribute(by, "aria-checked")); }

    public boolean isEnabled(By by) { return only(by).isEnabled() && !"true".equals(attribute(by, "aria-disabled")); }

    public int count(By by) { return shown(by).size(); }

    public String text(By by) { return shown(by).stream().map(WebElement::getText).collect(Collectors.joining("\n")); }

    /** A field's value; for a select, the chosen label if that is what is wanted. */
    public String value(By by, Pattern wanted) {
        return only(by).findElements(By.cssSelector("option:checked")).stream().map(WebElement::getText)
            .filter(wanted.asPredicate()).findFirst().orElse(only(by).getDomProperty("value"));
    }

    public String attribute(By by, String name) { return only(by).getDomAttribute(name); }

    public String pageText() { return text(By.cssSelector("body")); }

    public String url() { return driver.getCurrentUrl(); }

    public String title() { return driver.getTitle(); }
}
