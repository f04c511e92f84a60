package dev.ratelimit.internal.rule;

import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.rule.SingleSource.Kind;
import dev.ratelimit.internal.rule.SingleSource.Reader;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.StringUtils;

/**
 * Reads key sources from configuration.
 *
 * @param clientIdHeader the header that carries an API key
 * @param addresses how addresses become clients
 * @param mayAuthenticate whether any filter may give a request a user
 * @param stack the types of requests and resolvers
 * @param beans where resolvers are found
 */
public record KeySources(
    String clientIdHeader,
    Addresses addresses,
    boolean mayAuthenticate,
    WebStack stack,
    ListableBeanFactory beans) {

  static final String FORMS =
      "ip-address, user-id, client-id, global, header:NAME, param:NAME, cookie:NAME,"
          + " path:VARIABLE, bean:NAME or a SpEL expression";

  private static final ThrottledLog log = new ThrottledLog(KeySources.class);
  private static final Pattern TOKEN = Pattern.compile("[!#$%&'*+.^_`|~0-9A-Za-z-]+");
  private static final Pattern EXPRESSION =
      Pattern.compile("(?s)(?![\\w\\s-]+[:,]).*#.*|\\s*([@']|T\\().*");

  /** The same for a rule on the application's own calls. */
  KeySources outbound() {
    return new KeySources(clientIdHeader, addresses, mayAuthenticate, WebStack.OUTBOUND, beans);
  }

  /** Whether a key is written as an expression, and not as one or more sources. */
  public static boolean isExpression(String spec) {
    return EXPRESSION.matcher(spec).matches();
  }

  /**
   * The source of the named rule.
   *
   * @param where names the setting in an error
   * @param ignoresCase the kinds of value whose letter case makes no other key
   */
  KeySource parse(String where, String rule, List<String> specs, Set<Kind> ignoresCase) {
    List<SingleSource> parts =
        specs.stream().map(spec -> single(where, rule, spec, ignoresCase)).toList();
    return parts.size() == 1 ? parts.get(0) : new CompoundSource(parts);
  }

  /** Sources with commas between, as an annotation puts them in place of its rule's own. */
  public KeySource borrowed(String where, String rule, String specs) {
    return new BorrowedSource(parse(where, rule, List.of(specs.split(",", -1)), Set.of()));
  }

  /** For a rule whose key is always given, as by an annotation's expression. */
  KeySource given(String description) {
    return new SingleSource(
        new Reader(Kind.EXPRESSION, description, () -> false, caller -> null), addresses, false);
  }

  SingleSource single(String where, String rule, String spec, Set<Kind> ignoresCase) {
    Reader reader;
    if (isExpression(spec)) {
      reader = expression(where, spec);
    } else {
      String[] parts = spec.split(":", 2);
      String name = parts.length == 2 ? parts[1].strip() : "";
      String kind = Names.canonical(parts[0]) + (name.isEmpty() ? "" : ":");
      if (kind.equals("ipaddress")) {
        return new SingleSource.Address(addresses);
      } else if (kind.equals("global")) {
        return new SingleSource.Global(Names.canonical(rule), addresses);
      } else if (kind.equals("clientid")) {
        return new SingleSource.ClientId(
            clientIdHeader, addresses, mayAuthenticate, ignoresCase.contains(Kind.CLIENT_ID));
      }
      reader = named(where, spec, kind, name);
    }
    return new SingleSource(reader, addresses, ignoresCase.contains(reader.kind()));
  }

  private Reader named(String where, String spec, String kind, String name) {
    boolean isToken = kind.equals("header:") || kind.equals("cookie:");
    if (isToken ? !TOKEN.matcher(name).matches() : StringUtils.containsWhitespace(name)) {
      throw new InvalidConfigurationException(where, spec, "not a possible name", FORMS);
    }
    return switch (kind) {
      case "userid" -> new Reader(Kind.USER_ID, "", () -> true, Caller::user);
      case "header:" -> new Reader(Kind.HEADER, name, () -> false, caller -> caller.header(name));
      case "param:" -> new Reader(Kind.PARAM, name, () -> false, caller -> caller.parameter(name));
      case "cookie:" -> new Reader(Kind.COOKIE, name, () -> false, caller -> caller.cookie(name));
      case "path:" -> new Reader(Kind.PATH, name, () -> false, caller -> caller.pathVariable(name));
      case "bean:" -> resolver(where, spec, name);
      default ->
          throw new InvalidConfigurationException(
              where, spec, "not a key source", FORMS + ", with no space after the colon");
    };
  }

  private Reader expression(String where, String spec) {
    var formula = new Formula(where, spec, stack.requestVariables(), beans);
    if (formula.isText()) {
      throw new InvalidConfigurationException(where, spec, Formula.QUOTED, FORMS);
    }
    return new Reader(
        Kind.EXPRESSION,
        formula.toString(),
        formula::needsUser,
        caller -> formula.keyText(variable -> caller.request()));
  }

  /** The bean is fetched on first use, since it may itself need the limiter. */
  private Reader resolver(String where, String spec, String name) {
    List<String> known = List.of(beans.getBeanNamesForType(stack.resolverType(), true, false));
    if (!known.contains(name)) {
      throw new InvalidConfigurationException(
          where,
          spec,
          "no " + stack.resolverType().getSimpleName() + " bean has that name",
          "bean:NAME with one of " + known);
    }
    LazyBean<Object> bean = new LazyBean<>(() -> beans.getBean(name));
    return new Reader(
        Kind.BEAN,
        name,
        () -> stack.resolverNeedsUser().test(bean.get()),
        caller -> {
          try {
            return caller.resolve(bean.get());
          } catch (RuntimeException e) {
            log.warn("KeyResolver '" + name + "' threw " + e.getClass() + ", so it gives no value");
            return null;
          }
        });
  }
}
