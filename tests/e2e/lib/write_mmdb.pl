# write_mmdb.pl FILE JSON: makes a database in MaxMind's format from {network: record}.
use strict;
use warnings;

use JSON::PP;
use MaxMind::DB::Writer::Tree;

my ($path, $json) = @ARGV;
my %types = (location => 'map', latitude => 'double', longitude => 'float', country => 'utf8_string');
my $tree = MaxMind::DB::Writer::Tree->new(
    ip_version => 6,
    record_size => 24,
    database_type => 'Test',
    description => { en => 'Test' },
    remove_reserved_networks => 0,
    map_key_type_callback => sub { $types{ $_[0] } },
);
my $records = decode_json($json);
$tree->insert_network($_, $records->{$_}) for keys %$records;
open my $file, '>:raw', $path or die "open $path: $!";
$tree->write_tree($file);
close $file or die "write $path: $!";
