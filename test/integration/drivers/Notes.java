import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;

/** Prints what JDBC does, for test/integration/driver_notes.pl. */
public final class Notes {
  private static Connection connection;

  private static ResultSet row(String sql, Object... values) throws SQLException {
    PreparedStatement call = connection.prepareStatement(sql);
    for (int i = 0; i < values.length; i++) {
      call.setObject(i + 1, values[i]);
    }
    ResultSet row = call.executeQuery();
    row.next();
    return row;
  }

  private static String state(String sql, Object... values) {
    try {
      row(sql, values);
      return "00000";
    } catch (SQLException error) {
      return error.getSQLState();
    }
  }

  public static void main(String[] args) throws SQLException {
    connection = DriverManager.getConnection(System.getenv("JDBC_URL"));
    String ttl = Duration.ofMinutes(10).toString();
    String acquire = "SELECT tenure.acquire('java', 'me', ?::interval)";
    System.out.println("no cast: " + state(acquire.replace("::interval", ""), ttl));
    System.out.println("cast: " + state(acquire, ttl));
    ResultSet lost = row(acquire, ttl);
    System.out.println("lost: " + lost.getLong(1) + " " + lost.getObject(1, Long.class));
    Object keys = new String[] {"java", "java2"};
    Long[] tokens =
        (Long[]) row("SELECT tenure.acquire_many(?, 'me', '1min')", keys).getArray(1).getArray();
    System.out.println("tokens: " + tokens[0] + " " + (tokens[1] > 0));
    Object ids = new long[] {1, 2};
    System.out.println("ids: " + row("SELECT tenure.accept_add('java', ?)", ids).getLong(1));
    row("SELECT tenure.fence('java2', ?, release_at_end => true)", tokens[1]);
    System.out.println("second fence: " + state("SELECT tenure.fence('java2', ?)", tokens[1]));
    connection.setAutoCommit(false);
    connection.setReadOnly(true);
    System.out.println("read-only: " + state(acquire, ttl));
    connection.close();
  }
}
