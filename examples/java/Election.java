import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Leader election with JDBC. It campaigns in a thread of its own, so that term() answers even
 * while a call hangs.
 *
 * <p>Usage: java -cp postgresql.jar Election.java KEY TTL_MS, with the connection in JDBC_URL.
 */
public final class Election {
  /** The deadline is on the clock of System.nanoTime(). */
  public record Term(long token, long deadline) { }

  private interface Call {
    void run() throws SQLException;
  }

  private final String url;
  private final String key;
  private final String owner = UUID.randomUUID().toString();
  private final Duration ttl;
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private volatile Term term;
  private volatile boolean resigned;
  private Connection connection;

  public Election(String url, String key, Duration ttl) {
    this.url = url;
    this.key = key;
    this.ttl = ttl;
    long pause = Math.min(ttl.toMillis() / 3, 1000);
    thread.scheduleWithFixedDelay(
        () -> attempt(this::acquireOrRenew), 0, pause, TimeUnit.MILLISECONDS);
  }

  /** Returns the term if this process leads now. Ask before each piece of work. */
  public Optional<Term> term() {
    return Optional.ofNullable(term).filter(t -> !resigned && t.deadline - System.nanoTime() > 0);
  }

  /** Stops leading and frees the key. Finish the leader's work first. */
  public void resign() throws InterruptedException {
    resigned = true;
    thread.execute(() -> attempt(this::release));
    thread.shutdown();
    thread.awaitTermination(ttl.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void acquireOrRenew() throws SQLException {
    try (PreparedStatement call = prepare("SELECT tenure.acquire_or_renew(?, ?, ?::interval)")) {
      call.setString(3, ttl.toString());
      long sent = System.nanoTime();
      ResultSet row = call.executeQuery();
      row.next();
      Long token = row.getObject(1, Long.class);
      term = token == null ? null : new Term(token, sent + ttl.toNanos());
    }
  }

  private void release() throws SQLException {
    try (PreparedStatement call = prepare("SELECT tenure.release(?, ?)")) {
      call.execute();
    }
    connection.close();
  }

  /** After an error the term stands until its deadline. */
  private void attempt(Call call) {
    try {
      call.run();
    } catch (SQLException error) {
      System.err.println("error: " + error.getMessage());
      Connection broken = connection;
      connection = null;
      if (broken != null) {
        attempt(broken::close);
      }
    }
  }

  private PreparedStatement prepare(String sql) throws SQLException {
    if (connection == null) {
      Properties settings = new Properties();
      settings.setProperty("prepareThreshold", "0"); // for a pooler in transaction mode
      settings.setProperty("connectTimeout", "5");
      settings.setProperty("socketTimeout", "5");
      connection = DriverManager.getConnection(url, settings);
    }
    PreparedStatement call = connection.prepareStatement(sql);
    call.setString(1, key);
    call.setString(2, owner);
    return call;
  }

  public static void main(String[] args) {
    Duration ttl = Duration.ofMillis(Long.parseLong(args[1]));
    Election election = new Election(System.getenv("JDBC_URL"), args[0], ttl);
    ScheduledExecutorService work = Executors.newSingleThreadScheduledExecutor();
    work.scheduleWithFixedDelay(() -> work(election), 0, 100, TimeUnit.MILLISECONDS);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      work.shutdown();
      try {
        if (work.awaitTermination(ttl.toMillis(), TimeUnit.MILLISECONDS)) {
          election.resign();
        }
      } catch (InterruptedException error) {
        Thread.currentThread().interrupt();
      }
    }));
  }

  private static void work(Election election) {
    election.term().ifPresentOrElse(term -> {
      // The leader's work goes here. Pass term.token() to tenure.fence() in each write.
      long left = TimeUnit.NANOSECONDS.toMillis(term.deadline - System.nanoTime());
      System.out.println("leader: token " + term.token + ", " + left + " ms left");
    }, () -> System.out.println("follower"));
  }
}
