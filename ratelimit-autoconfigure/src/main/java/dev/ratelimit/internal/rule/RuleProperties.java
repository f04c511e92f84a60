package dev.ratelimit.internal.rule;

import java.lang.reflect.RecordComponent;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;

/** Looks up the table in {@link RuleDefinition} by a property's dashed name. */
public final class RuleProperties {

  private static final Map<String, RecordComponent> BY_NAME = new TreeMap<>();

  static {
    for (RecordComponent each : RuleDefinition.class.getRecordComponents()) {
      BY_NAME.put(DataObjectPropertyName.toDashedForm(each.getName()), each);
    }
  }

  private RuleProperties() {}

  public static Set<String> names() {
    return Collections.unmodifiableSet(BY_NAME.keySet());
  }

  public static boolean isList(String property) {
    RecordComponent known = BY_NAME.get(property);
    return known != null && known.getType() == List.class;
  }

  /** The forms that a property accepts. */
  public static String accepted(String property) {
    RecordComponent known = BY_NAME.get(baseOf(property));
    return known == null
        ? "see the property reference"
        : known.getAnnotation(Accepts.class).value();
  }

  /** The name without an index or anything after a dot. */
  static String baseOf(String property) {
    return property.split("[.\\[]", 2)[0];
  }
}
