package dev.ratelimit.internal.rule;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.internal.ThrottledLog;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A source that reads one value from the request. It gives keys, and also tiers. */
class SingleSource extends KeySource {

  private final Function<Caller, @Nullable String> reader;
  private final boolean needsUser;

  SingleSource(String description, boolean needsUser, Function<Caller, @Nullable String> reader) {
    super(description);
    this.reader = reader;
    this.needsUser = needsUser;
  }

  /** Null if the value is missing or blank. */
  final @Nullable String valueOf(Caller caller) {
    String value = reader.apply(caller);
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

  /** The name of a key's tier. Only a real user reads as {@code user:NAME}. */
  static String tierOfKey(String key) {
    return key.startsWith(TAG + "user:") ? key.substring(TAG.length()) : key;
  }

  @Override
  public String keyOf(Caller caller) {
    String value = valueOf(caller);
    return value != null ? own(value) : keyOfAddress(caller.address());
  }

  @Override
  public boolean needsUser() {
    return needsUser;
  }

  static final class Address extends SingleSource {

    private final Addresses addresses;

    Address(Addresses addresses) {
      super("ip-address", false, Caller::address);
      this.addresses = addresses;
    }

    @Override
    public String keyOf(Caller caller) {
      return own(caller.address());
    }

    @Override
    public String keyOfAddress(String address) {
      return own(address);
    }

    @Override
    public String keyFor(String value) {
      return own(addresses.keyOf(value));
    }

    @Override
    public boolean isAddress() {
      return true;
    }
  }

  /** The user, else the API key, else the address. */
  static final class ClientId extends SingleSource {

    private final Addresses addresses;

    ClientId(String header, Addresses addresses, boolean needsUser) {
      super("client-id", needsUser, caller -> caller.header(header));
      this.addresses = addresses;
    }

    @Override
    String tierOf(Caller caller) {
      return tierOfKey(keyOf(caller));
    }

    @Override
    public String keyOf(Caller caller) {
      String user = caller.user();
      if (user != null) {
        return TAG + "user:" + user;
      }
      String key = super.keyOf(caller);
      // An API key must not read as a user or an address, to a LimitResolver for one.
      return key.startsWith("user:") || key.startsWith("ip:") ? TAG + "=" + key : key;
    }

    @Override
    public String keyFor(String value) {
      if (value.startsWith("user:")) {
        return TAG + value;
      }
      return value.startsWith("ip:")
          ? keyOfAddress(addresses.keyOf(value.substring(3)))
          : own(value);
    }
  }

  /** Each rule's differs, so that global rules do not all meet on one shard. */
  static final class Global extends SingleSource {

    private final String key;

    Global(String rule) {
      super("global", false, caller -> null);
      key = TAG + "global:" + rule;
    }

    @Override
    public String keyOf(Caller caller) {
      return key;
    }

    @Override
    public String keyFor(String value) {
      return key;
    }

    @Override
    public String globalKey() {
      return key;
    }
  }

  static final class PathVariable extends SingleSource {

    private final String name;

    PathVariable(String name) {
      super("path:" + name, false, caller -> caller.pathVariable(name));
      this.name = name;
    }

    @Override
    public List<String> pathVariables() {
      return List.of(name);
    }
  }

  /** The application's resolver is fetched on first use, since it may itself need the limiter. */
  static final class Resolver extends SingleSource {

    private static final ThrottledLog log = new ThrottledLog(KeyResolver.class);

    private final Supplier<KeyResolver> bean;

    Resolver(String name, Supplier<KeyResolver> bean) {
      super("bean:" + name, true, caller -> resolve(name, bean, caller));
      this.bean = bean;
    }

    private static @Nullable String resolve(
        String name, Supplier<KeyResolver> bean, Caller caller) {
      try {
        return caller.resolve(bean.get());
      } catch (RuntimeException e) {
        log.warn("KeyResolver '" + name + "' threw " + e.getClass() + ", so it gives no value");
        return null;
      }
    }

    @Override
    public boolean needsUser() {
      return bean.get().needsUser();
    }
  }
}
