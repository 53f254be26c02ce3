// Shared by every scenario that edge-pilot exports into this folder.
package support;

import java.math.BigDecimal;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openqa.selenium.JavascriptExecutor;
import org.openqa.selenium.WebDriver;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.devtools.NetworkInterceptor;
import org.openqa.selenium.json.Json;
import org.openqa.selenium.json.JsonException;
import org.openqa.selenium.remote.http.Contents;
import org.openqa.selenium.remote.http.Filter;
import org.openqa.selenium.remote.http.HttpResponse;
import org.openqa.selenium.support.ui.WebDriverWait;

/** The API calls of one run, and the checks on them. It needs a Chromium browser. */
public class Traffic extends Values {
    /** A request of the page, with its answer. */
    public static final class Call {
        public final String method, url, sent, text;
        public final int status;
        public final Object request, response;

        Call(String method, String url, String sent, int status, String text) {
            this.method = method;
            this.url = url;
            this.sent = sent;
            this.status = status;
            this.text = text;
            String[] address = url.replaceFirst("^\\w+://[^/]+/?", "").split("\\?", 2);
            Object body = parse(sent);
            List<String> path = Arrays.stream(address[0].split("/")).map(Traffic::decode).toList();
            request = Map.of("path", path, "query", form(address.length > 1 ? address[1] : ""), "body", body == null ? form(sent) : body);
            // A React server action names the row that has its result.
            Matcher row = Pattern.compile("(?m)^0:.*?\"\\$@(\\w+)\"(?s:.*?)^\\1:(.*)").matcher(text);
            response = parse(row.find() ? row.group(2) : text);
        }
    }

    final WebDriver driver;
    private final List<Call> calls = new CopyOnWriteArrayList<>();
    private final Map<String, Integer> callsBefore = new HashMap<>();
    private final Map<String, Call> answers = new HashMap<>();

    Traffic(WebDriver driver, String timeZone) {
        super(driver.getCurrentUrl(), timeZone);
        this.driver = driver;
    }

    public void begin(String stepId) { callsBefore.put(stepId, calls.size()); }

    /** The interceptor ends with the driver. */
    public void watchCalls(String... requests) {
        Filter recorder = next -> request -> {
            String method = request.getMethod().toString(), sent = Contents.string(request);
            HttpResponse response = next.execute(request);
            if (Arrays.stream(requests).anyMatch(wanted -> is(method, request.getUri(), sent, wanted))) {
                calls.add(new Call(method, request.getUri(), sent, response.getStatus(), Contents.string(response)));
            }
            return response;
        };
        new NetworkInterceptor(driver, recorder);
    }

    /** Whether a call is a request such as "POST /graphql AddItem". */
    private boolean is(String method, String url, String sent, String request) {
        Deque<String> parts = new ArrayDeque<>(List.of(request.trim().split("\\s+")));
        if (parts.size() > 1 && !parts.peek().contains("/") && !parts.pop().equalsIgnoreCase(method)) return false;
        String address = parts.pop();
        return place(address).matcher(url).find() && url.contains(address.replaceFirst("[^?]*\\??", ""))
            && (parts.isEmpty() || Pattern.compile("\\b" + Pattern.quote(parts.peek()) + "\\b").matcher(url + " " + sent).find());
    }

    private List<Call> since(String stepId, String request) {
        return calls.stream().skip(callsBefore.getOrDefault(stepId, 0)).filter(call -> is(call.method, call.url, call.sent, request)).toList();
    }

    static void require(boolean holds, String otherwise) {
        if (!holds) throw new AssertionError(otherwise);
    }

    /** Repeats a check until it passes, and at the deadline reports its last failure. */
    void eventually(int timeout, Runnable check) {
        Throwable[] last = {null};
        try {
            new WebDriverWait(driver, Duration.ofMillis(timeout), Duration.ofMillis(50)).until(ignored -> (last[0] = failureOf(check)) == null);
        } catch (WebDriverException late) {
            throw new AssertionError(String.valueOf(last[0]), late);
        }
    }

    static Throwable failureOf(Runnable check) {
        try {
            check.run();
            return null;
        } catch (AssertionError | WebDriverException failure) {
            return failure;
        }
    }

    /** Gives an assertion the first call that passes its check, and that no other assertion has. */
    public void expectCall(String id, String request, String stepId, int timeout, Consumer<Call> check) {
        eventually(timeout, () -> {
            Object failure = "no such call was made";
            for (Call call : since(stepId, request)) {
                if (!answers.containsValue(call) && (failure = failureOf(() -> check.accept(call))) == null) {
                    answers.put(id, call);
                    return;
                }
            }
            throw new AssertionError(id + ", " + request + ": " + failure);
        });
    }

    public void expectCallIfMade(String id, String request, String stepId, int timeout, Consumer<Call> check) {
        if (!answers.values().containsAll(since(stepId, request))) expectCall(id, request, stepId, timeout, check);
    }

    public void expectLatest(String request, String stepId, boolean holds, int timeout, Consumer<Call> check) {
        eventually(timeout, () -> {
            List<Call> made = since(stepId, request);
            Object failure = made.isEmpty() ? "no such call was made" : failureOf(() -> check.accept(made.get(made.size() - 1)));
            require((failure == null) == holds, request + ": " + Objects.toString(failure, "it passes a check that it should not"));
        });
    }

    /** Reads stored state from the page, and so with its cookies. */
    public void expectStored(String address, boolean holds, int timeout, Consumer<Call> check) {
        String read = "return fetch(arguments[0], {credentials: 'include'}).then(async (r) => [r.status, await r.text()])";
        eventually(timeout, () -> {
            List<?> reply = (List<?>) script(read, absolute(address));
            Object failure = failureOf(() -> check.accept(new Call("GET", absolute(address), "", ((Number) reply.get(0)).intValue(), (String) reply.get(1))));
            require((failure == null) == holds, address + ": " + Objects.toString(failure, "it passes a check that it should not"));
        });
    }

    Object script(String source, Object... arguments) { return ((JavascriptExecutor) driver).executeScript(source, arguments); }

    /** A write sent twice is a second order. */
    public void expectAtMost(int times, String request) { require(since("", request).size() <= times, request + " was sent more than " + times + " times"); }

    public void expectStatus(Call call, int status) { require(call.status == status, call.url + " answered " + call.status + ", not " + status); }

    public void expectSuccess(Call call) { require(call.status < 400, call.url + " answered " + call.status); }

    public void expectMatch(String text, Pattern pattern) { require(pattern.matcher(text).find(), text + " does not match " + pattern); }

    /** A field has one of these values. Case, and the punctuation that a mask adds, do not count. */
    public void expectField(Object json, String path, String... wanted) {
        List<String> seen = itemsAt(json, path).isEmpty() ? List.of("") : itemsAt(json, path);
        require(seen.stream().anyMatch(value -> Arrays.stream(wanted).anyMatch(want -> same(value, want))), path + " is " + seen);
    }

    private static boolean same(String a, String b) {
        String amount = "-?\\d+(\\.\\d+)?", marks = "[\\s()./_-]";
        if (a.matches(amount) && b.matches(amount)) return new BigDecimal(a).compareTo(new BigDecimal(b)) == 0;
        return a.replaceAll(marks, "").equalsIgnoreCase(b.replaceAll(marks, ""));
    }

    public void expectQuoted(Object json, String path, String... wanted) {
        String seen = String.join("\n", itemsAt(json, path)).toLowerCase(Locale.ROOT);
        require(Arrays.stream(wanted).anyMatch(want -> seen.contains(want.toLowerCase(Locale.ROOT))), path + " is " + seen);
    }

    public void expectPresent(Object json, String path) { require(isSet(json, path), path + " is missing or empty"); }

    private static boolean isSet(Object json, String path) { return !Set.of("", "0", "false", "{}").containsAll(itemsAt(json, path)); }

    public void expectNoFailure(Object json) {
        boolean refused = itemsAt(json, "success").contains("false") || itemsAt(json, "ok").contains("false");
        require(!refused && !isSet(json, "error") && !isSet(json, "errors"), "The answer states a failure: " + json);
    }

    /** The types and required fields of a JSON Schema. */
    public void expectShape(Object json, String schema) {
        require(json != null, "The answer is not JSON");
        checkShape(json, (Map<?, ?>) parse(schema), "response");
    }

    private static void checkShape(Object value, Map<?, ?> shape, String path) {
        if (value == null) return;
        String kind = value instanceof Map ? "object" : value instanceof List ? "array" : value instanceof Number ? "number" : value instanceof String ? "string" : "boolean";
        require(Objects.toString(shape.get("type"), kind).replace("integer", "number").contains(kind), path + " is " + kind);
        if (value instanceof List<?> items && shape.get("items") instanceof Map<?, ?> inner) items.forEach(item -> checkShape(item, inner, path + ".#"));
        if (!(value instanceof Map<?, ?> fields)) return;
        for (String key : itemsAt(shape, "required")) require(fields.containsKey(key), path + "." + key + " is missing");
        if (shape.get("properties") instanceof Map<?, ?> known) known.forEach((key, inner) -> checkShape(fields.get(key), (Map<?, ?>) inner, path + "." + key));
    }

    public String valueAt(Object json, String path) {
        List<Object> found = valuesAt(json, path);
        require(!found.isEmpty(), path + " is missing");
        return String.valueOf(path.contains("#.") ? found : found.get(0));
    }

    /** A value from the response of an earlier call. */
    public String answer(String id, String path, String... fallback) {
        Object response = answers.containsKey(id) ? answers.get(id).response : null;
        return fallback.length > 0 && valuesAt(response, path).isEmpty() ? fallback[0] : valueAt(response, path);
    }

    /** The values at a dotted path. In a list, # is each item, or at the end the length; #(name=="Tea") is the first such item. */
    private static List<Object> valuesAt(Object json, String path) {
        List<Object> found = Collections.singletonList(json);
        for (Matcher keys = Pattern.compile("#\\((.+?)==(\"(?:\\\\.|[^\"\\\\])*\"|[^)]*)\\)|(?:\\\\.|[^.])+").matcher(path); keys.find(); ) {
            String key = keys.group().replaceAll("\\\\(.)", "$1");
            List<Object> inside = new ArrayList<>();
            for (Object value : found) {
                if (value instanceof Map<?, ?> fields) inside.add(fields.get(key));
                if (!(value instanceof List<?> items)) continue;
                if (keys.group(1) != null) {
                    String field = keys.group(1), wanted = itemsAt(parse("[" + keys.group(2) + "]"), "0").get(0);
                    items.stream().filter(item -> itemsAt(item, field).contains(wanted)).findFirst().ifPresent(inside::add);
                } else if (key.equals("#")) inside.addAll(keys.end() < path.length() ? items : List.of(items.size()));
                else if (key.matches("\\d{1,9}") && Integer.parseInt(key) < items.size()) inside.add(items.get(Integer.parseInt(key)));
            }
            found = inside;
        }
        return found.stream().filter(Objects::nonNull).toList();
    }

    private static List<String> itemsAt(Object json, String path) {
        List<String> items = new ArrayList<>(path.endsWith(".#") ? itemsAt(json, path.substring(0, path.length() - 2)) : List.of());
        for (Object value : valuesAt(json, path)) {
            for (Object item : value instanceof List<?> list ? list : List.of(value)) items.add(String.valueOf(item));
        }
        return items;
    }

    private static Object parse(String text) {
        try {
            return text.matches("(?s)\\s*[\\[{].*") ? new Json().toType(text, Object.class) : null;
        } catch (JsonException notJson) {
            return null;
        }
    }

    private static String decode(String text) { return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25"), StandardCharsets.UTF_8); }

    /** The fields of a query or a form. A file counts as its name. */
    private static Map<String, Object> form(String text) {
        Map<String, Object> fields = new HashMap<>();
        boolean multipart = text.startsWith("--");
        String field = multipart ? "(?s); name=\"(.*?)\"(?:; filename=\"(.*?)\")?.*?\r\n\r\n(.*?)\r\n--" : "([^&=]+)=([^&]*)";
        for (Matcher found = Pattern.compile(field).matcher(text); found.find(); ) {
            String value = multipart ? Objects.toString(found.group(2), found.group(3)) : decode(found.group(2));
            fields.merge(decode(found.group(1)), value, (old, next) -> {
                List<Object> all = new ArrayList<>(old instanceof List<?> list ? list : List.of(old));
                all.add(next);
                return all;
            });
        }
        return fields;
    }
}
