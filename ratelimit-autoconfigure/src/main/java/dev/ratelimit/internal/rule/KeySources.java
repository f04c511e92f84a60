package dev.ratelimit.internal.rule;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.internal.Names;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Reads key sources from configuration.
 *
 * @param clientIdHeader the header that carries an API key
 * @param addresses how addresses become clients
 * @param mayAuthenticate whether any filter may give a request a user
 * @param beans where resolvers are found
 */
public record KeySources(
    String clientIdHeader,
    Addresses addresses,
    boolean mayAuthenticate,
    ListableBeanFactory beans) {

  static final String FORMS =
      "ip-address, user-id, client-id, global, header:NAME, param:NAME, cookie:NAME,"
          + " path:VARIABLE or bean:NAME";

  private static final Pattern TOKEN = Pattern.compile("[!#$%&'*+.^_`|~0-9A-Za-z-]+");

  /** The source of the named rule; {@code where} names the setting in an error. */
  public KeySource parse(String where, String rule, List<String> specs) {
    List<SingleSource> parts = specs.stream().map(spec -> single(where, rule, spec)).toList();
    return parts.size() == 1 ? parts.get(0) : new CompoundSource(parts);
  }

  /** For a rule whose key is always given, as by an annotation's expression. */
  static KeySource given(String description) {
    return new SingleSource(description, false, caller -> null);
  }

  SingleSource single(String where, String rule, String spec) {
    String[] parts = spec.split(":", 2);
    String name = parts.length == 2 ? parts[1].strip() : "";
    String kind = Names.canonical(parts[0]) + (name.isEmpty() ? "" : ":");
    boolean isToken = kind.equals("header:") || kind.equals("cookie:");
    if (isToken ? !TOKEN.matcher(name).matches() : StringUtils.containsWhitespace(name)) {
      throw new InvalidConfigurationException(where, spec, "not a possible name", FORMS);
    }
    return switch (kind) {
      case "ipaddress" -> new SingleSource.Address(addresses);
      case "userid" -> new SingleSource("user-id", true, Caller::user);
      case "clientid" -> new SingleSource.ClientId(clientIdHeader, addresses, mayAuthenticate);
      case "global" -> new SingleSource.Global(Names.canonical(rule));
      case "header:" -> new SingleSource("header:" + name, false, caller -> caller.header(name));
      case "param:" -> new SingleSource("param:" + name, false, caller -> caller.parameter(name));
      case "cookie:" -> new SingleSource("cookie:" + name, false, caller -> caller.cookie(name));
      case "path:" -> new SingleSource.PathVariable(name);
      case "bean:" -> resolver(where, spec, name);
      default ->
          throw new InvalidConfigurationException(
              where, spec, "not a key source", FORMS + ", with no space after the colon");
    };
  }

  private SingleSource resolver(String where, String spec, String name) {
    List<String> known = List.of(beans.getBeanNamesForType(KeyResolver.class, true, false));
    if (!known.contains(name)) {
      throw new InvalidConfigurationException(
          where, spec, "no KeyResolver bean has that name", "bean:NAME with one of " + known);
    }
    SingletonSupplier<KeyResolver> bean =
        SingletonSupplier.of(() -> beans.getBean(name, KeyResolver.class));
    return new SingleSource.Resolver(name, bean::obtain);
  }
}
