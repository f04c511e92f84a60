package dev.ratelimit.internal.store.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Notes how the store uses its connections. */
final class SpyingDataSource extends DelegatingDataSource {

  final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  final List<Throwable> failures = new CopyOnWriteArrayList<>();
  final AtomicInteger borrowed = new AtomicInteger();
  final AtomicInteger held = new AtomicInteger();
  final AtomicInteger mostHeld = new AtomicInteger();

  SpyingDataSource(DataSource target) {
    super(target);
  }

  @Override
  public Connection getConnection() throws SQLException {
    threads.add(Thread.currentThread());
    Connection connection = super.getConnection();
    borrowed.incrementAndGet();
    mostHeld.accumulateAndGet(held.incrementAndGet(), Math::max);
    return (Connection) spyOn(connection, Connection.class);
  }

  private Object spyOn(Object target, Class<?> type) {
    return Proxy.newProxyInstance(
        getClass().getClassLoader(),
        new Class<?>[] {type},
        (proxy, method, arguments) -> {
          threads.add(Thread.currentThread());
          if (type == Connection.class && method.getName().equals("close")) {
            held.decrementAndGet();
          }
          try {
            Object result = method.invoke(target, arguments);
            return Statement.class.isAssignableFrom(method.getReturnType())
                ? spyOn(result, method.getReturnType())
                : result;
          } catch (InvocationTargetException e) {
            failures.add(e.getCause());
            throw e.getCause();
          }
        });
  }
}
