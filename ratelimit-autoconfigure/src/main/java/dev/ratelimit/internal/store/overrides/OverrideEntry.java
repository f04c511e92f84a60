package dev.ratelimit.internal.store.overrides;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One change: from now on a key has this limit. A removal is an entry that has already ended.
 *
 * @param rule the digest of the rule's name
 * @param id the digest of the key, or {@link #PAUSE}
 * @param limit permits per window
 * @param endsAt on the store's clock, or {@link #NO_END}
 * @param madeAt on the store's clock
 */
public record OverrideEntry(String rule, String id, long limit, long endsAt, long madeAt) {
  public static final int RULE_LENGTH = 8;
  public static final int ID_LENGTH = 16;

  /** The characters in a line of the journal. */
  public static final int LINE_LENGTH = 64;

  /** The id of the entry that pauses a whole rule. No digest looks like it. */
  public static final String PAUSE = "*".repeat(ID_LENGTH);

  public static final long NO_END = 0xffff_ffff_ffffL;

  private static final Pattern LINE =
      Pattern.compile("([\\w-]{8})([\\w*-]{16})([0-7][\\da-f]{15})([\\da-f]{12})([\\da-f]{12})");

  /** Null if the line is damaged. */
  static @Nullable OverrideEntry parse(String line) {
    Matcher fields = LINE.matcher(line);
    return !fields.matches()
        ? null
        : new OverrideEntry(
            fields.group(1).intern(),
            fields.group(2),
            HexFormat.fromHexDigitsToLong(fields.group(3)),
            HexFormat.fromHexDigitsToLong(fields.group(4)),
            HexFormat.fromHexDigitsToLong(fields.group(5)));
  }

  String line() {
    HexFormat hex = HexFormat.of();
    return rule
        + id
        + hex.toHexDigits(limit)
        + hex.toHexDigits(endsAt, 12)
        + hex.toHexDigits(madeAt, 12);
  }
}
