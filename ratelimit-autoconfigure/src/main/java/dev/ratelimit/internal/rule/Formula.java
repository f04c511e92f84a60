package dev.ratelimit.internal.rule;

import dev.ratelimit.internal.ThrottledLog;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** A SpEL expression from configuration, parsed and checked once. */
public final class Formula {

  /** The values of an expression's variables. */
  @FunctionalInterface
  public interface Variables {
    @Nullable Object get(String name);
  }

  private static final ThrottledLog log = new ThrottledLog(Formula.class);
  private static final Pattern LITERAL = Pattern.compile("('[^']*')+|(\"[^\"]*\")+");
  private static final Pattern READS_USER =
      Pattern.compile("(?i)principal|remoteUser|userInRole|authType|attribute|security|@\\w");

  private static final double MORE_THAN_ANY_LIMIT = 2e15;

  static final String QUOTED = "this is text; only YAML takes quotes around an expression";

  private final String where;
  private final String masked;
  private final Map<String, Class<?>> variables;
  private final SpelExpression expression;
  private final StandardEvaluationContext shared = new StandardEvaluationContext();

  /** Parses the text of the setting named {@code where}, over variables of the given types. */
  public Formula(String where, String text, Map<String, Class<?>> variables, BeanFactory beans) {
    this.where = where;
    masked = LITERAL.matcher(text).replaceAll("'***'");
    this.variables = variables;
    var settings =
        new SpelParserConfiguration(SpelCompilerMode.MIXED, ClassUtils.getDefaultClassLoader());
    try {
      expression = new SpelExpressionParser(settings).parseRaw(text);
    } catch (ExpressionException e) {
      throw mistake(text, e.getSimpleMessage());
    }
    check(text, expression.getAST(), true, beans);
    shared.setBeanResolver(new BeanFactoryResolver(beans));
  }

  private InvalidConfigurationException mistake(String text, String problem) {
    return new InvalidConfigurationException(
        where,
        text,
        problem,
        "a SpEL expression over #" + String.join(", #", new TreeSet<>(variables.keySet())));
  }

  /** Finds unknown variables and beans, and members that a variable's declared type lacks. */
  private void check(String text, SpelNode node, boolean startsChain, BeanFactory beans) {
    String written = node.toStringAST();
    if (startsChain
        && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
      throw mistake(text, "'" + written + "' belongs to nothing; a variable starts with #");
    }
    if (node instanceof VariableReference && !written.equals("#this") && typeOf(node) == null) {
      throw mistake(text, "there is no variable " + written);
    }
    if (written.matches("@\\w+") && !beans.containsBean(written.substring(1))) {
      throw mistake(text, "there is no bean " + written);
    }
    boolean chain = node instanceof CompoundExpression;
    Class<?> type = chain ? typeOf(node.getChild(0)) : null;
    if (type != null && !hasMember(type, node.getChild(1))) {
      throw mistake(text, type.getSimpleName() + " has no " + node.getChild(1).toStringAST());
    }
    for (int i = 0; i < node.getChildCount(); i++) {
      boolean belongsToSomething = (chain && i > 0) || node instanceof InlineMap;
      check(text, node.getChild(i), startsChain && !belongsToSomething, beans);
    }
  }

  private @Nullable Class<?> typeOf(SpelNode node) {
    return node instanceof VariableReference
        ? variables.get(node.toStringAST().substring(1))
        : null;
  }

  private static boolean hasMember(Class<?> declared, SpelNode member) {
    String name =
        member instanceof MethodReference method
            ? method.getName()
            : member instanceof PropertyOrFieldReference property ? property.getName() : null;
    Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(declared);
    if (name == null || type == Object.class || type.isArray()) {
      return true;
    }
    String capital = StringUtils.capitalize(name);
    List<String> spellings = List.of(name, "get" + capital, "is" + capital);
    return ReflectionUtils.findField(type, name) != null
        || Stream.of(type.getMethods(), Object.class.getMethods())
            .flatMap(Arrays::stream)
            .anyMatch(method -> spellings.contains(method.getName()));
  }

  /** The value, or null if the expression throws. */
  @Nullable Object evaluate(Variables values) {
    try {
      return expression.getValue(new FormulaContext(shared, values));
    } catch (RuntimeException e) {
      // Not the message, which may quote what the caller sent.
      complain(
          "threw "
              + (e instanceof SpelEvaluationException spel ? spel.getMessageCode() : e.getClass()));
      return null;
    }
  }

  /** The value as a key, or null if there is none. */
  @Nullable String keyText(Variables values) {
    Object value = evaluate(values);
    String text = value == null ? "" : value.toString();
    // Text that only tells instances apart would give every call a quota of its own.
    if (value != null
        && text.indexOf('@') > 0
        && text.equals(ObjectUtils.identityToString(value))) {
      throw new IllegalStateException(
          "%s = %s is a %s, which has no toString(). Use one of its fields"
              .formatted(where, this, value.getClass().getSimpleName()));
    }
    return text.isBlank() ? null : text;
  }

  /** The value as permits, rounded up; or -1 if it is no number of 0 or more. */
  public long permits(Variables values) {
    double permits = asNumber(evaluate(values));
    return permits >= 0 ? (long) Math.ceil(Math.min(permits, MORE_THAN_ANY_LIMIT)) : -1;
  }

  private static double asNumber(@Nullable Object value) {
    try {
      return value instanceof Number number
          ? number.doubleValue()
          : value instanceof String text ? Double.parseDouble(text) : Double.NaN;
    } catch (NumberFormatException e) {
      return Double.NaN;
    }
  }

  /** Logs, at most once a minute, that the value was of no use. */
  void complain(String problem) {
    log.warn(where + " " + problem + ", so its default applies");
  }

  /** Whether the whole expression is one quoted text. */
  boolean isText() {
    return expression.getAST() instanceof StringLiteral;
  }

  /** Whether the value may depend on authentication. */
  public boolean needsUser() {
    return READS_USER.matcher(toString()).find();
  }

  /** Without its quoted texts, which may be secrets from placeholders. */
  @Override
  public String toString() {
    return masked;
  }
}
