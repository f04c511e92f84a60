package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.RuleSet;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodClassKey;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Every annotated method and what it is charged. All are checked at start-up, lazy beans too. */
public final class AnnotatedMethods {

  private final LiveRules rules;
  private final RuleFactory factory;
  private final Environment environment;
  private final Map<MethodClassKey, LimitedMethod> byInvocation = new ConcurrentHashMap<>();
  private final Map<String, LimitedMethod> bySignature = new HashMap<>();
  private final Set<String> ownRuleNames = new HashSet<>();
  private final List<LimitedMethod> all = new CopyOnWriteArrayList<>();

  public AnnotatedMethods(LiveRules rules, RuleFactory factory, Environment environment) {
    this.rules = rules;
    this.factory = factory;
    this.environment = environment;
    rules.derive(
        changed -> {
          all.forEach(method -> check(method, changed));
          return changed;
        });
  }

  /** Reads the annotations of all beans. */
  public void scan(ConfigurableListableBeanFactory beans) {
    for (String name : beans.getBeanDefinitionNames()) {
      Class<?> type =
          beans.getBeanDefinition(name).isAbstract()
              ? null
              : AutoProxyUtils.determineTargetClass(beans, name);
      if (type != null) {
        Class<?> user = ClassUtils.getUserClass(type);
        List<Method> methods = methodsOf(user);
        checkProxyable(user, methods);
        methods.forEach(method -> find(method, user));
        if (!methods.isEmpty()) {
          checkProxied(beans, name, user);
        } else if (!user.isInterface()
            && !Annotations.isGenerated(user)
            && Annotations.isAnnotated(user)) {
          throw new InvalidConfigurationException(
              "@RateLimited on " + user.getName(),
              null,
              "it covers no method. On a class it leaves out those that Spring declares, and on a"
                  + " controller all but the handlers",
              "the annotation on the method to be limited");
        }
      }
    }
  }

  /**
   * Stops start-up if the bean has no proxy because a post-processor needed it too early. Other
   * beans without one, such as a test's mocks, pass.
   */
  private static void checkProxied(
      ConfigurableListableBeanFactory beans, String name, Class<?> type) {
    Object bean = beans.getSingleton(name);
    if (bean == null || bean instanceof FactoryBean || LimitingAdvisor.isIn(bean)) {
      return;
    }
    List<String> needing = new ArrayList<>(List.of(name));
    for (int i = 0; i < needing.size(); i++) {
      Object each = beans.getSingleton(needing.get(i));
      if (each instanceof BeanPostProcessor || each instanceof BeanFactoryPostProcessor) {
        throw new InvalidConfigurationException(
            "@RateLimited on " + type.getName(),
            null,
            "calls cannot be intercepted, because the bean is created too early, for the"
                + " post-processor '"
                + needing.get(i)
                + "'",
            "a bean that post-processors take only through @Lazy or an ObjectProvider");
      }
      Stream.of(beans.getDependentBeans(needing.get(i)))
          .filter(dependent -> !needing.contains(dependent))
          .forEach(needing::add);
    }
  }

  /** In a fixed order, so that overloads get the same rule names on every instance. */
  static List<Method> methodsOf(Class<?> type) {
    Method[] declared;
    try {
      declared =
          ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS);
    } catch (IllegalStateException namesAMissingClass) {
      // Spring could not create such a bean either, so it is a lazy one that is never used.
      return List.of();
    }
    return Stream.of(declared)
        .filter(method -> Annotations.reach(method, type))
        .sorted(Comparator.comparing(Method::toString))
        .toList();
  }

  /** An annotation that a proxy cannot reach would be silently idle. */
  static void checkProxyable(Class<?> type, List<Method> methods) {
    for (Method method : Annotations.isGenerated(type) ? List.<Method>of() : methods) {
      int barriers =
          (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL))
              | (type.getModifiers() & Modifier.FINAL);
      if (barriers != 0) {
        throw new InvalidConfigurationException(
            "@RateLimited on " + type.getName() + "." + method.getName(),
            null,
            "calls cannot be intercepted, because of '" + Modifier.toString(barriers) + "'",
            "a method that is not private, static or final, in a class that is not final (in Kotlin, open)");
      }
    }
  }

  /** For a method that no annotation reaches, one with no rules. */
  LimitedMethod find(Method invoked, Class<?> type) {
    var key = new MethodClassKey(invoked, type);
    LimitedMethod method = byInvocation.get(key);
    if (method == null) {
      method = read(invoked, Annotations.ownerOf(invoked, type));
      byInvocation.put(key, method);
    }
    return method;
  }

  private synchronized LimitedMethod read(Method invoked, Class<?> owner) {
    Method method = Annotations.methodOf(owner, invoked);
    String id =
        Arrays.stream(method.getParameterTypes())
            .map(Class::getName)
            .collect(Collectors.joining(",", owner.getName() + "." + method.getName() + "(", ")"));
    LimitedMethod known = bySignature.get(id);
    if (known != null) {
      return known;
    }
    String label = ClassUtils.getShortName(owner) + "." + method.getName();
    var site =
        new AnnotationReader.Site(
            method, owner, label, MethodRole.of(method, owner), ReturnType.of(method, owner));
    List<AppliedRule> applied = new ArrayList<>();
    for (Annotations.Found found : Annotations.on(invoked, owner)) {
      checkLibraries(site);
      // Two rules of one method may differ in nothing but their limits.
      long earlier = applied.stream().filter(each -> each.ownRule() != null).count();
      var reader = new AnnotationReader(found, site, factory, environment);
      applied.addAll(reader.read(id + earlier, () -> unusedName(label)));
    }
    boolean isAsync =
        Stream.of(method, owner).anyMatch(each -> Annotations.search(each).isPresent(Async.class));
    var limited = new LimitedMethod(label, site.role(), site.returns(), isAsync, applied);
    check(limited, rules.current().rules());
    all.add(limited);
    bySignature.put(id, limited);
    return limited;
  }

  /** Without them Spring cannot turn a suspending function or a Flow into a publisher. */
  private static void checkLibraries(AnnotationReader.Site site) {
    boolean isFlow = site.method().getReturnType().getName().equals("kotlinx.coroutines.flow.Flow");
    if ((isFlow || site.returns().suspends())
        && !(KotlinDetector.isKotlinReflectPresent()
            && CallerThreads.isPresent("kotlinx.coroutines.reactor.MonoKt"))) {
      throw new InvalidConfigurationException(
          "@RateLimited on " + site.label(),
          null,
          "a library is missing that Spring's proxies need for coroutines",
          "kotlinx-coroutines-reactor and kotlin-reflect among the dependencies");
    }
  }

  private static void check(LimitedMethod method, RuleSet rules) {
    method.rules().forEach(applied -> applied.check(rules, method.role(), method.returns()));
  }

  private String unusedName(String label) {
    String plain = label.replaceAll("[^\\w.]", "_");
    String name = plain;
    for (int n = 2; !ownRuleNames.add(name); n++) {
      name = plain + "-" + n;
    }
    return name;
  }

  /** The configured rules, and then those that annotations define themselves. */
  public List<Rule> allRules() {
    return Stream.concat(
            rules.current().rules().all().stream(),
            appliedRules().flatMap(applied -> Stream.ofNullable(applied.ownRule())))
        .toList();
  }

  /** The rules that annotations put on a method of that class. */
  public List<Rule> rulesOf(Method method, Class<?> type) {
    RuleSet inForce = rules.current().rules();
    return find(method, type).rules().stream().map(applied -> applied.ruleIn(inForce)).toList();
  }

  /** The methods that are charged to a rule. */
  public List<String> methodsUsing(Rule rule) {
    return appliedRules()
        .filter(applied -> applied.isOf(rule.name()))
        .map(AppliedRule::method)
        .distinct()
        .toList();
  }

  private Stream<AppliedRule> appliedRules() {
    return all.stream().flatMap(method -> method.rules().stream());
  }
}
