package dev.ratelimit.replay.log;

import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** One JSON object a line. A nested field is named by its path, as in {@code request.uri}. */
final class JsonFormat implements LineFormat {

  private static final JsonMapper JSON =
      JsonMapper.builder()
          // Unless told to write JSON, nginx and Apache escape a quote as \x22.
          .enable(JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER)
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA, JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .build();

  @Override
  public String title() {
    return "JSON lines";
  }

  @Override
  public @Nullable Line split(String text) {
    // Compose and kubectl put the container's name in front.
    int start = text.indexOf('{');
    int end = text.length() - (text.endsWith(",") ? 1 : 0);
    if (start < 0 || !text.startsWith("}", end - 1)) {
      return null;
    }
    try {
      var line = new Line();
      addFields(line, "", JSON.readTree(text.substring(start, end)));
      return line;
    } catch (JacksonException notJson) {
      return null;
    }
  }

  private static void addFields(Line line, String prefix, JsonNode object) {
    object.forEachEntry(
        (name, value) -> {
          if (value.isObject()) {
            addFields(line, prefix + name + ".", value);
          } else {
            line.add(prefix + name, text(value));
          }
        });
  }

  /** A list is a header that was sent several times. */
  private static String text(JsonNode value) {
    if (value.isArray()) {
      return value.valueStream().map(JsonFormat::text).collect(Collectors.joining(","));
    }
    return value.isNull() || value.isObject() ? "" : value.asString();
  }
}
