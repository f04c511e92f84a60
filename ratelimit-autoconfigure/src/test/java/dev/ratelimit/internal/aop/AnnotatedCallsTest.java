package dev.ratelimit.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.engine.LimitedContext;
import dev.ratelimit.internal.rule.Rule;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AliasFor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The annotation outside a request, on every kind of bean. */
class AnnotatedCallsTest {

  private static final String RULES =
      """
      two limit=2 window=1m key=global
      five limit=5 window=1m key=global
      tenant limit=5 window=1m key=user-id
      nearby limit=3 window=1m key=user-id store=memory
      failures limit=2 window=1m key=global count=failures block-for=1h
      successes limit=2 window=1m key=global count=successes
      trial limit=1 window=1m key=global mode=shadow block-for=1h
      """;

  @Retention(RetentionPolicy.RUNTIME)
  @RateLimited(window = "1m", key = "global")
  @interface PerMinute {
    @AliasFor(annotation = RateLimited.class, attribute = "limit")
    long value();
  }

  static class Service {
    final AtomicInteger runs = new AtomicInteger();

    int runs() {
      return runs.get();
    }

    @RateLimited("two")
    int value() {
      return runs.incrementAndGet();
    }

    @RateLimited("two")
    CompletableFuture<Integer> future() {
      return CompletableFuture.completedFuture(runs.incrementAndGet());
    }

    @RateLimited("two")
    Mono<Integer> mono() {
      return Mono.just(runs.incrementAndGet());
    }

    @PerMinute(1)
    void own() {}

    @PerMinute(1)
    void own(String overload) {}

    @RateLimited(limit = 60, window = "60", key = "global", algorithm = "token_bucket", burst = 3)
    void bursty() {}

    @RateLimited(limit = 10, window = "1s", key = "global", algorithm = "leaky-bucket", burst = 2)
    void paced() {}

    @RateLimited({"five", "two"})
    void listed() {}

    @RateLimited("five")
    @RateLimited(limit = 1, window = "1s", key = "global")
    @RateLimited(limit = 2, window = "1h", key = "global")
    void repeated() {}

    @RateLimited({"trial", "five"})
    void shadowed() {}

    @RateLimited(value = "tenant", key = "#tenant", cost = "#rows.size()")
    void export(Object tenant, List<String> rows) {}

    @RateLimited(value = "tenant", key = "#p0", cost = "#a1")
    void weigh(String tenant, Number weight) {}

    @RateLimited(value = "tenant", key = "#from")
    @RateLimited(value = "tenant", key = "#to")
    void transfer(String from, String to) {}

    @RateLimited(value = "nearby", key = "#user")
    @RateLimited("five")
    void mixed(String user) {}

    @RateLimited("tenant")
    void needsRequest() {}

    @RateLimited("failures")
    void check(boolean right) {
      Assert.isTrue(right, "wrong");
    }

    @RateLimited("successes")
    void send(boolean works) {
      Assert.isTrue(works, "wrong");
    }

    @RateLimited("failures")
    <T> T later(T result) {
      return result;
    }
  }

  static class Namesake {
    @PerMinute(1)
    void own() {}
  }

  @PerMinute(2)
  static class Whole {
    void one() {}

    void other() {}

    @PerMinute(1)
    void tighter() {}

    @PerMinute(9)
    void looser() {}
  }

  interface Mailer<T> {
    @RateLimited(limit = 2, window = "1m", key = "#recipient")
    void mail(T recipient);
  }

  static class SmtpMailer implements Mailer<String> {
    @Override
    public void mail(String renamed) {}
  }

  interface Ledgers {
    void book();
  }

  static class Bookkeeper implements Ledgers {
    @Override
    @Transactional
    @RateLimited("two")
    public void book() {}
  }

  static class Worker {
    @Async
    @RateLimited("two")
    public void work() {}
  }

  interface Crud {
    void save(String name);
  }

  /** Implemented by a proxy alone, as repositories and HTTP clients are. */
  @RateLimited(limit = 2, window = "1m", key = "#name")
  interface Repository extends Crud {
    void find(String name);
  }

  @PerMinute(2)
  interface Archive extends Crud {}

  interface Remote {
    @PerMinute(2)
    void call();
  }

  interface Task {
    @PerMinute(2)
    void perform();
  }

  @Lazy
  static class Late {
    @PerMinute(2)
    void call() {}
  }

  @Scope("prototype")
  static class Fresh {
    @PerMinute(2)
    void call() {}
  }

  @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
  static class Scoped {
    @PerMinute(2)
    void call() {}
  }

  @SuppressWarnings("serial")
  static class Transactions extends AbstractPlatformTransactionManager {
    final AtomicInteger begun = new AtomicInteger();

    @Override
    protected Object doGetTransaction() {
      return new Object();
    }

    @Override
    protected void doBegin(Object transaction, TransactionDefinition definition) {
      begun.incrementAndGet();
    }

    @Override
    protected void doCommit(DefaultTransactionStatus status) {}

    @Override
    protected void doRollback(DefaultTransactionStatus status) {}
  }

  static class Consumer {
    @PerMinute(2)
    void receive() {}
  }

  /** Holds on to the bean that it is shown, as the post-processors of message listeners do. */
  static class Subscriber implements BeanPostProcessor, Ordered {
    Consumer consumer;

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      if (bean instanceof Consumer found) {
        consumer = found;
      }
      return bean;
    }

    @Override
    public int getOrder() {
      return LOWEST_PRECEDENCE;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAsync
  @EnableTransactionManagement
  @Import({
    Service.class,
    Namesake.class,
    Whole.class,
    SmtpMailer.class,
    Bookkeeper.class,
    Worker.class,
    Late.class,
    Fresh.class,
    Scoped.class,
    Transactions.class,
    Consumer.class,
    Subscriber.class
  })
  static class Beans {
    @Bean
    Repository repository() {
      return ProxyFactory.getProxy(Repository.class, (MethodInterceptor) call -> null);
    }

    @Bean
    Archive archive() {
      var proxies = new ProxyFactory();
      proxies.setInterfaces(Archive.class);
      proxies.setTarget((Crud) name -> {});
      return (Archive) proxies.getProxy();
    }

    @Bean
    Remote remote() {
      return (Remote)
          Proxy.newProxyInstance(
              Remote.class.getClassLoader(),
              new Class<?>[] {Remote.class},
              (proxy, method, arguments) -> method.getName().equals("hashCode") ? 0 : null);
    }

    @Bean
    Task task() {
      return () -> {};
    }

    @Bean
    @Primary
    Namesake sameObjectAgain(Namesake namesake) {
      return namesake;
    }
  }

  @Nested
  class InMemory extends Contract {
    InMemory() {
      super("memory");
    }
  }

  @Nested
  class OnRedis extends Contract {
    OnRedis() {
      super("redis");
    }
  }

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  abstract static class Contract {
    final LimitedContext app;
    final Service service;

    Contract(String store) {
      app = new LimitedContext(store, RULES, Beans.class);
      service = app.bean(Service.class);
    }

    @BeforeEach
    void startAfresh() {
      app.startAfresh();
    }

    @AfterAll
    void stop() {
      app.close();
    }

    /** How many of ten calls get past the limiter. */
    static int admitted(Runnable call) {
      int admitted = 0;
      for (int i = 0; i < 10; i++) {
        try {
          call.run();
          admitted++;
        } catch (IllegalArgumentException failedInside) {
          admitted++;
        } catch (RateLimitExceededException refused) {
          assertThat(refused.decision().allowed()).isFalse();
        }
      }
      return admitted;
    }

    long remaining(String rule, String key) {
      return app.limiter.peek(rule, key).remaining();
    }

    Duration refusedFor(Runnable call) {
      return assertThatExceptionOfType(RateLimitExceededException.class)
          .isThrownBy(call::run)
          .actual()
          .decision()
          .retryAfter();
    }

    @Test
    void aRefusedBodyDoesNotRunWhateverItReturns() {
      int before = service.runs();
      assertThat(admitted(service::value)).isEqualTo(2);
      assertThatThrownBy(service.future()::join)
          .hasCauseInstanceOf(RateLimitExceededException.class);
      assertThat(admitted(service.mono()::block)).isZero();
      assertThat(service.runs()).isEqualTo(before + 2);
      assertThatThrownBy(service::value).hasMessage("Rate limit exceeded: two");
      assertThat(refusedFor(service::value)).isEqualTo(Duration.ofMinutes(1));
    }

    @Test
    void namesakesAndOverloadsHaveSeparateQuotas() {
      assertThat(admitted(service::own)).isEqualTo(1);
      assertThat(admitted(() -> service.own(""))).isEqualTo(1);
      assertThat(admitted(app.bean(Namesake.class)::own)).isEqualTo(1);
    }

    @Test
    void anOwnRuleTakesAnAlgorithmAndABurst() {
      assertThat(admitted(service::bursty)).isEqualTo(3);
      app.clock.advance(Duration.ofSeconds(1));
      assertThat(admitted(service::bursty)).isEqualTo(1);
    }

    @Test
    void aLeakyBucketHoldsTheCaller() {
      long start = System.nanoTime();
      assertThat(admitted(service::paced)).isEqualTo(2);
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isGreaterThanOrEqualTo(Duration.ofMillis(99));
    }

    @Test
    void anInterruptedCallerIsRefusedAndGivesItsSlotBack() {
      service.paced();
      Thread.currentThread().interrupt();
      assertThatThrownBy(service::paced).isInstanceOf(RateLimitExceededException.class);
      assertThat(Thread.interrupted()).isTrue();
      assertThat(admitted(service::paced)).isEqualTo(1);
    }

    @Test
    void severalRulesAreChargedAllOrNothing() {
      assertThat(admitted(service::listed)).isEqualTo(2);
      assertThat(remaining("five", null)).isEqualTo(3);
      for (int passing : new int[] {1, 1, 0}) {
        assertThat(admitted(service::repeated)).isEqualTo(passing);
        app.clock.advance(Duration.ofSeconds(1));
      }
      assertThat(remaining("five", null)).isEqualTo(1);
    }

    @Test
    void rulesInDifferentStoresAreChargedAllOrNothing() {
      assertThat(admitted(() -> service.mixed("a"))).isEqualTo(3);
      assertThat(remaining("five", null)).isEqualTo(2);
      assertThat(admitted(() -> service.mixed("b"))).isEqualTo(2);
      assertThat(remaining("nearby", "b")).isEqualTo(1);
    }

    @Test
    void aShadowRuleChangesNothingForTheOthers() {
      assertThat(admitted(service::shadowed)).isEqualTo(5);
      assertThatThrownBy(service::shadowed).hasMessage("Rate limit exceeded: five");
      assertThat(refusedFor(service::shadowed)).isEqualTo(Duration.ofMinutes(1));
    }

    @Test
    void aClassGivesEachMethodARuleBesideTheMethodsOwn() {
      Whole whole = app.bean(Whole.class);
      assertThat(admitted(whole::one)).isEqualTo(2);
      assertThat(admitted(whole::other)).isEqualTo(2);
      assertThat(admitted(whole::tighter)).isEqualTo(1);
      assertThat(admitted(whole::looser)).isEqualTo(2);
      assertThat(admitted(() -> assertThat(whole.toString()).isNotEmpty())).isEqualTo(10);
    }

    @Test
    void anInterfacesAnnotationUsesItsOwnParameterNames() {
      SmtpMailer mailer = app.bean(SmtpMailer.class);
      Mailer<String> bridged = mailer;
      mailer.mail("a");
      assertThat(admitted(() -> bridged.mail("a"))).isEqualTo(1);
      assertThat(admitted(() -> mailer.mail("b"))).isEqualTo(2);
    }

    @Test
    void aRefusedCallOpensNoTransaction() {
      Ledgers ledgers = app.bean(Ledgers.class);
      assertThat(AopUtils.isJdkDynamicProxy(ledgers)).isTrue();
      assertThat(admitted(ledgers::book)).isEqualTo(2);
      assertThat(app.bean(Transactions.class).begun).hasValue(2);
    }

    @Test
    void theCallerOfAnAsyncMethodSeesTheRefusal() {
      assertThat(admitted(app.bean(Worker.class)::work)).isEqualTo(2);
    }

    @Test
    void beansThatAreOnlyAProxyOrALambdaAreLimitedUnderTheirInterfacesName() {
      Repository repository = app.bean(Repository.class);
      assertThat(admitted(() -> repository.find("a"))).isEqualTo(2);
      assertThat(admitted(() -> repository.save("a"))).isEqualTo(2);
      assertThat(admitted(() -> app.bean(Archive.class).save("a"))).isEqualTo(2);
      assertThat(admitted(app.bean(Remote.class)::call)).isEqualTo(2);
      assertThat(admitted(app.bean(Task.class)::perform)).isEqualTo(2);
      assertThat(app.bean(AnnotatedMethods.class).allRules())
          .map(Rule::name)
          .contains("AnnotatedCallsTest.Repository.save", "AnnotatedCallsTest.Task.perform")
          .noneMatch(name -> name.matches(".*(Proxy|Lambda|Advis).*"));
    }

    @Test
    void aMessageListenerIsLimited() {
      assertThat(admitted(app.bean(Subscriber.class).consumer::receive)).isEqualTo(2);
    }

    @Test
    void lazyPrototypeAndScopedBeansAreLimited() {
      assertThat(admitted(() -> app.bean(Late.class).call())).isEqualTo(2);
      assertThat(admitted(() -> app.bean(Fresh.class).call())).isEqualTo(2);
      assertThat(admitted(app.bean(Scoped.class)::call)).isEqualTo(2);
    }

    @Test
    void expressionsGiveTheKeyAndTheCost() {
      service.export("acme", List.of("x", "y", "z"));
      service.export("acme", List.of());
      service.export(42, List.of("x"));
      assertThat(remaining("tenant", "acme")).isEqualTo(2);
      assertThat(remaining("tenant", "42")).isEqualTo(4);
      assertThat(admitted(() -> service.export("acme", List.of("x", "y", "z")))).isZero();
      assertThat(admitted(() -> service.weigh("b", 1.2))).isEqualTo(2);
      assertThat(admitted(() -> service.weigh("c", Long.MAX_VALUE))).isZero();
    }

    @Test
    void aCostThatThrowsOrIsNegativeIsOne() {
      assertThat(admitted(() -> service.export("a", null))).isEqualTo(5);
      assertThat(admitted(() -> service.weigh("b", -3))).isEqualTo(5);
      assertThat(admitted(() -> service.weigh("c", Double.NaN))).isEqualTo(5);
      assertThat(admitted(() -> service.weigh("d", null))).isEqualTo(5);
    }

    @Test
    void oneRuleIsChargedOnceForEachKey() {
      service.transfer("a", "b");
      service.transfer("a", "a");
      assertThat(remaining("tenant", "a")).isEqualTo(3);
      assertThat(remaining("tenant", "b")).isEqualTo(4);
    }

    @Test
    void aKeyThatCannotBeHadIsAnError() {
      assertThatIllegalStateException()
          .isThrownBy(service::needsRequest)
          .withMessageContainingAll("needsRequest", "user-id");
      assertThatIllegalStateException()
          .isThrownBy(() -> service.export(null, List.of()))
          .withMessageContaining("#tenant");
      for (Object instance : List.of(new Object(), new byte[1])) {
        assertThatIllegalStateException()
            .isThrownBy(() -> service.export(instance, List.of()))
            .withMessageContaining("toString()");
      }
    }

    @Test
    void anExceptionIsAFailure() {
      assertThat(admitted(() -> service.check(true))).isEqualTo(10);
      assertThat(admitted(() -> service.check(false))).isEqualTo(2);
      assertThat(refusedFor(() -> service.check(true))).isEqualTo(Duration.ofHours(1));
      assertThat(admitted(() -> service.send(false))).isEqualTo(10);
      assertThat(admitted(() -> service.send(true))).isEqualTo(2);
    }

    @Test
    void aFutureSettlesWhenItCompletesAndStartsNoBlockBefore() {
      var good = service.later(new CompletableFuture<String>());
      var bad = service.later(new CompletableFuture<String>());
      assertThat(refusedFor(() -> service.check(true))).isEqualTo(Duration.ofSeconds(1));
      good.complete("");
      bad.completeExceptionally(new IOException());
      assertThat(remaining("failures", null)).isEqualTo(1);
    }

    @Test
    void anOutcomeThatCannotBeWatchedCounts() {
      var unused = service.later(Mono.empty());
      var unusedToo = service.later(Flux.empty());
      assertThat(refusedFor(() -> service.check(true))).isEqualTo(Duration.ofHours(1));
    }
  }
}
