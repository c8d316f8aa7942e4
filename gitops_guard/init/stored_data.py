"""Recognises resources whose deletion also deletes stored data."""

from ..model.documents import TERRAFORM, Doc
from ..values.data import list_at, map_at

CORE_KINDS = ("PersistentVolumeClaim", "PersistentVolume", "Namespace")
_OPERATOR_KINDS = {
    "postgresql.cnpg.io": ("Cluster",),
    "acid.zalan.do": ("postgresql",),
    "postgres-operator.crunchydata.com": ("PostgresCluster",),
    "k8s.mariadb.com": ("MariaDB",),
    "mysql.oracle.com": ("InnoDBCluster",),
    "pxc.percona.com": ("PerconaXtraDBCluster",),
    "mongodbcommunity.mongodb.com": ("MongoDBCommunity",),
    "elasticsearch.k8s.elastic.co": ("Elasticsearch",),
    "kafka.strimzi.io": ("Kafka", "KafkaTopic"),
    "rabbitmq.com": ("RabbitmqCluster",),
    "ceph.rook.io": ("CephCluster", "CephBlockPool", "CephFilesystem", "CephObjectStore"),
    "objectbucket.io": ("ObjectBucketClaim",),
    "rds.services.k8s.aws": ("DBInstance", "DBCluster"),
    "s3.services.k8s.aws": ("Bucket",),
    "sql.cnrm.cloud.google.com": ("SQLInstance",),
    "storage.cnrm.cloud.google.com": ("StorageBucket",),
    "dbforpostgresql.azure.com": ("FlexibleServer",),
    "rds.aws.upbound.io": ("Instance", "Cluster"),
    "s3.aws.upbound.io": ("Bucket",),
    "sql.gcp.upbound.io": ("DatabaseInstance",),
    "storage.gcp.upbound.io": ("Bucket",),
    "storage.azure.com": ("StorageAccount",),
}
_TERRAFORM_DATABASES = (
    *("aws_db_instance", "aws_rds_cluster", "aws_elasticache_replication_group", "google_sql_database_instance"),
    *("azurerm_postgresql_flexible_server", "azurerm_mysql_flexible_server"),
)
_TERRAFORM_TYPES = (
    *_TERRAFORM_DATABASES,
    *("aws_dynamodb_table", "aws_s3_bucket", "google_sql_database", "google_storage_bucket", "azurerm_storage_account"),
)
STORAGE_WORDS = ("PersistentVolume", "volumeClaimTemplates", "persistence", *_OPERATOR_KINDS, *_TERRAFORM_TYPES)


def holds_data(doc: Doc) -> bool:
    return bool(kind_that_stores(doc)) or is_release_with_volumes(doc)


def kind_that_stores(doc: Doc) -> str | None:
    if not doc.identity:
        return None
    group, kind = doc.identity.group, doc.kind
    if (not group and kind in CORE_KINDS) or (
        kind == "StatefulSet" and list_at(doc.body, "spec", "volumeClaimTemplates")
    ):
        return kind
    if doc.syntax == TERRAFORM and kind in _TERRAFORM_TYPES:
        return kind
    return f"{kind}.{group}" if is_run_by_an_operator(doc) else None


def is_run_by_an_operator(doc: Doc) -> bool:
    """Tells whether the document is a database or a bucket that an operator manages."""
    return doc.identity is not None and doc.kind in _OPERATOR_KINDS.get(doc.identity.group, ())


def is_database_in_terraform(doc: Doc) -> bool:
    return doc.syntax == TERRAFORM and doc.kind in _TERRAFORM_DATABASES


def is_release_with_volumes(doc: Doc) -> bool:
    return doc.kind == "HelmRelease" and bool(map_at(doc.body, "spec", "values", "persistence"))
