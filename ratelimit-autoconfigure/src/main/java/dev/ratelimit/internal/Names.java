package dev.ratelimit.internal;

import java.util.Locale;

/** Matches names as Boot matches enums, so that YAML and environment variables agree. */
public final class Names {

  private Names() {}

  /** The letters and digits of a name, in lower case. */
  public static String canonical(String name) {
    var canonical = new StringBuilder(name.length());
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (Character.isLetterOrDigit(c)) {
        canonical.append(Character.toLowerCase(c));
      }
    }
    return canonical.toString();
  }

  /** An enum constant as it is written in configuration. */
  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** One spelling for all that an application may take for the same text in another case. */
  public static String caseless(String text) {
    var folded = new StringBuilder(text.length());
    text.toUpperCase(Locale.ROOT)
        .codePoints()
        .map(Character::toLowerCase)
        .forEach(folded::appendCodePoint);
    return folded.toString();
  }
}
