package dev.ratelimit.internal.rule;

import dev.ratelimit.internal.Names;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A source that reads one value from the request. It gives keys, and also tiers. */
public class SingleSource extends KeySource {

  /** What is read. */
  public enum Kind {
    IP_ADDRESS,
    USER_ID,
    CLIENT_ID,
    GLOBAL,
    HEADER,
    PARAM,
    COOKIE,
    PATH,
    BEAN,
    EXPRESSION;

    /** Whether such a value may be an API key or a session's id. */
    boolean mayBeSecret() {
      return this == CLIENT_ID
          || this == HEADER
          || this == PARAM
          || this == COOKIE
          || this == EXPRESSION;
    }
  }

  /**
   * How a value is read.
   *
   * @param name the header, parameter, cookie, variable, bean or expression; otherwise empty
   * @param needsUser whether the value may depend on authentication
   */
  record Reader(
      Kind kind,
      String name,
      BooleanSupplier needsUser,
      Function<Caller, @Nullable String> value) {}

  private static final String ADDRESS_MARK = "ip:";

  private final Reader reader;
  private final Addresses addresses;
  private final boolean ignoresCase;

  SingleSource(Reader reader, Addresses addresses, boolean ignoresCase) {
    this.reader = reader;
    this.addresses = addresses;
    this.ignoresCase = ignoresCase;
  }

  final Kind kind() {
    return reader.kind();
  }

  /** The header, parameter, cookie, variable, bean or expression that is read. */
  public final String name() {
    return reader.name();
  }

  final boolean readsUser() {
    return reader.needsUser().getAsBoolean();
  }

  final boolean ignoresCase() {
    return ignoresCase;
  }

  final boolean isSameValue(SingleSource other) {
    return kind() == other.kind()
        && (kind() == Kind.HEADER
            ? name().equalsIgnoreCase(other.name())
            : name().equals(other.name()));
  }

  /** Null if the value is missing or blank. */
  private @Nullable String valueOf(Caller caller) {
    String value = reader.value().apply(caller);
    if (value == null) {
      return null;
    }
    int start = 0;
    int end = value.length();
    while (start < end && isPadding(value.charAt(start))) {
      start++;
    }
    while (start < end && isPadding(value.charAt(end - 1))) {
      end--;
    }
    return start == end ? null : value.substring(start, end);
  }

  /** What either trim() or strip() removes, since the application may use either on a name. */
  private static boolean isPadding(char c) {
    return c <= ' ' || Character.isWhitespace(c);
  }

  /** The name of the caller's tier. */
  @Nullable String tierOf(Caller caller) {
    return valueOf(caller);
  }

  @Override
  String keyOf(Caller caller) {
    String value = valueOf(caller);
    return value != null ? own(value) : keyOfAddress(caller.address());
  }

  @Override
  String keyFor(String written) {
    if (hasMark(written, ADDRESS_MARK)) {
      return keyOfAddress(addresses.keyOf(written.substring(ADDRESS_MARK.length())));
    }
    return own(hasMark(written, "=") && looksMarked(written) ? written.substring(1) : written);
  }

  @Override
  String keyOfValue(String value) {
    return is(Kind.GLOBAL) ? keyFor(value) : own(value);
  }

  /** An own value that would read as an address or another source's gets "=" in front. */
  @Override
  final String written(String stored) {
    boolean tagged = stored.startsWith(TAG);
    if (tagged && !stored.startsWith("=", 1)) {
      return stored.substring(1);
    }
    String value = tagged ? stored.substring(2) : stored;
    return looksMarked(value) ? "=" + value : value;
  }

  /** Shows addresses and users, and of any other value that is long its last four characters. */
  @Override
  final String masked(String stored) {
    boolean isAddressOrUser =
        (stored.startsWith(TAG) && !stored.startsWith("=", 1))
            || is(Kind.USER_ID)
            // The API and an expression may give any text under this source.
            || (is(Kind.IP_ADDRESS) && AddressRange.address(stored) != null);
    if (isAddressOrUser) {
      return written(stored);
    }
    return "****" + (stored.length() >= 20 ? stored.substring(stored.length() - 4) : "");
  }

  private boolean looksMarked(String value) {
    int at = 0;
    while (value.startsWith("=", at)) {
      at++;
    }
    return isMarkAt(value, at);
  }

  boolean isMarkAt(String value, int at) {
    return value.startsWith(ADDRESS_MARK, at) || value.startsWith(BorrowedSource.MARK, at);
  }

  /** The stored key of the source's own value. */
  String own(String value) {
    return hasMark(value, TAG) ? TAG + "=" + folded(value) : folded(value);
  }

  final String folded(String value) {
    return ignoresCase ? Names.caseless(value) : value;
  }

  @Override
  public final List<SingleSource> parts() {
    return List.of(this);
  }

  @Override
  public final boolean is(Kind kind) {
    return kind() == kind;
  }

  @Override
  public final String toString() {
    return kind() == Kind.EXPRESSION
        ? name()
        : Names.of(kind()) + (name().isEmpty() ? "" : ":" + name());
  }

  static final class Address extends SingleSource {
    private final Addresses addresses;

    Address(Addresses addresses) {
      super(new Reader(Kind.IP_ADDRESS, "", () -> false, Caller::address), addresses, false);
      this.addresses = addresses;
    }

    @Override
    String keyOf(Caller caller) {
      return own(caller.address());
    }

    @Override
    String keyOfAddress(String address) {
      return own(address);
    }

    @Override
    String keyFor(String written) {
      return super.keyFor(addresses.keyOf(written));
    }

    @Override
    String keyOfValue(String value) {
      return own(addresses.keyOf(value));
    }
  }

  /** The user, else the API key, else the address. */
  static final class ClientId extends SingleSource {
    private static final String USER_MARK = "user:";

    ClientId(String header, Addresses addresses, boolean needsUser, boolean ignoresCase) {
      super(
          new Reader(Kind.CLIENT_ID, "", () -> needsUser, caller -> caller.header(header)),
          addresses,
          ignoresCase);
    }

    @Override
    String tierOf(Caller caller) {
      return written(keyOf(caller));
    }

    @Override
    String keyOf(Caller caller) {
      String user = caller.user();
      return user != null ? TAG + USER_MARK + folded(user) : super.keyOf(caller);
    }

    @Override
    String keyFor(String written) {
      return hasMark(written, USER_MARK) ? TAG + folded(written) : super.keyFor(written);
    }

    /** This source has three kinds of value, and an expression must say which it means. */
    @Override
    String keyOfValue(String value) {
      return hasMark(value, USER_MARK) || hasMark(value, ADDRESS_MARK) ? keyFor(value) : own(value);
    }

    @Override
    boolean isMarkAt(String value, int at) {
      return value.startsWith(USER_MARK, at) || super.isMarkAt(value, at);
    }

    @Override
    String own(String value) {
      String key = super.own(value);
      return hasMark(key, USER_MARK) || hasMark(key, ADDRESS_MARK) ? TAG + "=" + key : key;
    }
  }

  /**
   * One key for all callers. It holds the rule's name, so that global rules spread over the shards.
   */
  static final class Global extends SingleSource {
    private final String key;

    Global(String rule, Addresses addresses) {
      super(new Reader(Kind.GLOBAL, "", () -> false, caller -> null), addresses, false);
      key = TAG + "global:" + rule;
    }

    @Override
    String keyOf(Caller caller) {
      return key;
    }

    @Override
    String keyFor(String written) {
      return key;
    }
  }
}
