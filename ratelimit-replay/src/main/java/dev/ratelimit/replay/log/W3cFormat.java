package dev.ratelimit.replay.log;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The W3C extended format of IIS, CloudFront and Tomcat, whose directive names the fields. */
record W3cFormat(List<String> names) implements LineFormat {

  private static final String DIRECTIVE = "#Fields:";
  private static final Pattern VALUE = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|(\\S++)");

  /** Null if the text is not the directive. */
  static @Nullable W3cFormat declaredBy(String text) {
    return text.regionMatches(true, 0, DIRECTIVE, 0, DIRECTIVE.length())
        ? new W3cFormat(List.of(text.substring(DIRECTIVE.length()).strip().split("\\s+")))
        : null;
  }

  @Override
  public String title() {
    return "W3C log";
  }

  @Override
  public @Nullable Line split(String text) {
    List<String> values =
        text.contains("\t")
            ? List.of(text.split("\t", -1))
            : VALUE.matcher(text).results().map(v -> v.group(v.start(1) < 0 ? 2 : 1)).toList();
    if (values.size() != names.size()) {
      return null;
    }
    // IIS writes a space as a plus, and CloudFront as %20.
    return new Line(
        names, values.stream().map(each -> each.replace(",+", ",").replace(",%20", ",")).toList());
  }
}
