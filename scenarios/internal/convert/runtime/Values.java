// Shared by every scenario that edge-pilot exports into this folder.
package support;

import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The secrets, variables and origins of one run, and the patterns that texts are checked with. */
public class Values {
    private final Map<String, String> variables = new HashMap<>();
    private final Map<String, String> origins = new HashMap<>();
    private final ZoneId zone;
    private String base;

    Values(String openedUrl, String timeZone) {
        base = openedUrl.replaceFirst("^(\\w+://[^/]+).*", "$1");
        zone = timeZone.isEmpty() ? ZoneId.systemDefault() : ZoneId.of(timeZone);
    }

    private static String fromEnvironment(String kind, String name, String... fallback) {
        String key = "EDGEPILOT_" + kind + "_" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_");
        if (System.getenv(key) != null) return System.getenv(key);
        if (fallback.length == 0) throw new IllegalStateException("Set " + key);
        return fallback[0];
    }

    public String secret(String name) { return fromEnvironment("SECRET", name); }

    public String variable(String name, String... fallback) {
        return variables.computeIfAbsent(name, key -> fromEnvironment("VAR", name, fallback));
    }

    /** One value for the whole run. */
    public String unique() { return variable("unique", "u" + UUID.randomUUID().toString().substring(0, 6) + "0"); }

    public void keep(String name, Object found) { variables.put(name, String.valueOf(found).trim()); }

    public void keep(String name, Object found, Pattern pattern) {
        Matcher match = pattern.matcher(String.valueOf(found));
        keep(name, match.find() ? match.group(Math.min(1, match.groupCount())) : found);
    }

    public boolean isOn(String value) { return !value.equalsIgnoreCase("false"); }

    /** A date such as today("+3d", "YYYY-MM-DD"). */
    public String today(String offsets, String layout) {
        LocalDate day = LocalDate.now(zone);
        for (Matcher offset = Pattern.compile("([+-]\\d+)([dwmy])").matcher(offsets); offset.find(); ) {
            int count = Integer.parseInt(offset.group(1));
            String unit = offset.group(2);
            day = "dw".contains(unit) ? day.plusDays(count * (unit.equals("w") ? 7 : 1)) : day.plusMonths(count * (unit.equals("y") ? 12 : 1));
        }
        LocalDate date = day;
        return Pattern.compile("YYYY|yyyy|YY|M{1,4}|d{2,4}|DD?").matcher(layout).replaceAll(part -> {
            String symbols = part.group().startsWith("ddd") ? part.group().replace('d', 'E') : part.group().replace('Y', 'y').replace('D', 'd');
            return date.format(DateTimeFormatter.ofPattern(symbols, Locale.US));
        });
    }

    /** The first origin is the app's own, which is wherever execution.baseUrl led. */
    public void addOrigin(String name, String recorded) {
        origins.put(name, fromEnvironment("ORIGIN", name, origins.isEmpty() ? base : recorded));
        if (origins.size() == 1) base = origin(name);
    }

    public String origin(String name) { return origins.get(name); }

    String absolute(String address) { return address.startsWith("/") ? base + address : address; }

    private static String joinWords(String text, String gap) {
        return Arrays.stream(text.trim().split("\\s+")).map(word -> word.replaceAll("[\\\\^$.*+?()\\[\\]{}|]", "\\\\$0")).collect(Collectors.joining(gap));
    }

    /** A text anywhere, but never as part of a longer number: "1 item" is not in "21 items". */
    public Pattern containing(String text) {
        return Pattern.compile((text.matches("(?s)\\s*\\d.*") ? "(?<!\\d[.,]?)" : "") + joinWords(text, "\\s+") + (text.matches("(?s).*\\d\\s*") ? "(?![.,]?\\d)" : ""));
    }

    public Pattern exactly(String text) { return Pattern.compile("^\\s*" + joinWords(text, "\\s+") + "\\s*$"); }

    /** A regular expression in Go's syntax. */
    public Pattern matching(String source) { return Pattern.compile(source.replace("(?P<", "(?<")); }

    /** These words in order, whatever prices, counts or dates stand between them. */
    public Pattern words(String text) {
        return Pattern.compile("(?<![a-z\\d])" + joinWords(text, "[\\s\\S]*") + "(?![a-z\\d])", Pattern.CASE_INSENSITIVE);
    }

    /** A value as a page may show it: 1234.5 as 1,234.50. */
    public Pattern showing(String value) {
        if (!value.matches("-?[\\d.]+")) return Pattern.compile(joinWords(value, "\\s+"), Pattern.CASE_INSENSITIVE);
        return Pattern.compile("(?<!\\d)" + String.join("[.,\\s]?", value.replaceAll("\\D", "").split("")) + (value.contains(".") ? "0*" : "") + "(?!\\d)");
    }

    /** An address with any query, in which {id}, :id and * stand for one segment. */
    public Pattern place(String address) {
        String path = address.replaceFirst("^\\w+://[^/]+", "");
        String site = address.substring(0, address.length() - path.length());
        StringBuilder pattern = new StringBuilder(site.isEmpty() ? "^(?:" + Pattern.quote(base) + "|\\w+://[^/]+)" : "^" + Pattern.quote(site));
        for (String segment : path.replaceFirst("\\?.*", "").split("/")) {
            if (segment.equals("#")) pattern.append("/?(?:\\?[^#]*)?#!?");
            else if (segment.matches("\\{id}|:.+|.*[^!-)+-~].*")) pattern.append("/+[^/?#]+");
            else if (!segment.isEmpty()) pattern.append("/+").append(Pattern.quote(segment));
        }
        return Pattern.compile(pattern + "/?(?:[;?#]|$)");
    }
}
